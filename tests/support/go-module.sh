#!/usr/bin/env bash
# A step like those of lab/build: the module of a program that imports example.test/a, at the version WANTED.
set -euo pipefail
: "${OUT:?}" "${WANTED:?}"
# shellcheck source=../../lab/build/modules/go.sh
. "${0%/*}/../../lab/build/modules/go.sh"

new_module probe "example.test/a@$WANTED"
[ -z "${REPLACE:-}" ] || go mod edit -replace "$REPLACE"
if [ -n "${COPY_SOURCE:-}" ]; then
  source=$(source_of example.test/a)
  cp "$source/lib.go" copied.txt
fi
printf '%s\n' 'package main' 'import _ "example.test/a"' 'func main() {}' >main.go
program probe .
