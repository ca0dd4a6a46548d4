#!/usr/bin/env bash
# Makes the image layer LAYER, with the PROGRAMS of the folder FROM in the folder TO.
set -euo pipefail
: "${OUT:?}" "${LAYER:?}" "${PROGRAMS:?}" "${FROM:?}" "${TO:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

for program in $PROGRAMS; do add "$LAYER" "$FROM/$program" "${TO%/}/$program"; done
seal "$LAYER"
