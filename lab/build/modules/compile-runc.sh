#!/usr/bin/env bash
# Builds runc, which has parts in C. It is static, as upstream's is, since it runs on the hosts' libraries.
set -euo pipefail
: "${OUT:?}" "${MODULE:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

cd "$MODULE"
CGO_ENABLED=1 go build -o "$OUT/runc" -tags seccomp,netgo,osusergo -gcflags=all=-dwarf=false \
  -ldflags '-s -w -linkmode external -extldflags -static' github.com/opencontainers/runc
