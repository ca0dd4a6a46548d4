#!/usr/bin/env bash
# Builds the programs of a module that another step has resolved.
set -euo pipefail
: "${OUT:?}" "${MODULE:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

cd "$MODULE"
while IFS='|' read -r name package tags linker_flags; do
  # Kubernetes' libraries are most of the work, and compile faster without inlining.
  go build -o "$OUT/$name" -tags "$tags" -ldflags "-s -w $linker_flags" \
    -gcflags=all=-dwarf=false -gcflags='k8s.io/...=-dwarf=false -l' "$package" && continue
  [ ! -f notes.txt ] || { echo "$name may not compile with these replacements:" && cat notes.txt; }
  exit 1
done <programs.txt
