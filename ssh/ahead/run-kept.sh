#!/bin/bash
# Runs the program that keep.sh has kept, once.
: "${HOST:?}" "${KEPT:?}"

if [[ ! -f $KEPT ]]; then
  echo "$HOST: has lost $KEPT, as in a reboot. Rerun pulumi up." >&2
  exit 1
fi
eval "$(cat "$KEPT" && rm "$KEPT")"
