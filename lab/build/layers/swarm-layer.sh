#!/usr/bin/env bash
# Makes the layer of the swarm image, from the program that was given or else from the stand-in.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

add swarm "${GIVEN:-$STAND_IN/swarm}" /swarm
seal swarm
