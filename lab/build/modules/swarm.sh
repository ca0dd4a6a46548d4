#!/usr/bin/env bash
# The module of the stand-in for classic Swarm.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

new_module swarm
cp "${0%/*}"/../stand-ins/swarm/*.go .
program swarm .
