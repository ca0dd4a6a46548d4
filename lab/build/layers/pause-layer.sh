#!/usr/bin/env bash
# Makes the only layer of the pause image.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

gcc -static -Os -s -o pause "${0%/*}/../stand-ins/pause.c"
add layer pause /pause
seal layer
