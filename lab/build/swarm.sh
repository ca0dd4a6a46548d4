#!/usr/bin/env bash
# Builds the stand-in for classic Swarm.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

go mod init lab/swarm
cp "${0%/*}"/../stand-ins/swarm/*.go .
build swarm .
