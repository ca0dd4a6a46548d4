#!/usr/bin/env bash
# The module of runc, which compile-runc.sh builds.
set -euo pipefail
: "${OUT:?}" "${RUNC:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

new_module runc "github.com/opencontainers/runc@v$RUNC"
CGO_ENABLED=1 resolving list -deps -tags seccomp github.com/opencontainers/runc >/dev/null
