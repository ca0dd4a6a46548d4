#!/bin/sh
# shellcheck disable=SC3046,SC3051 # The program replaces each `source` with that file.
# Runs what keep.sh has kept, as launch.sh would.
source ../as-root.sh

if [ -f "$KEPT" ]; then
  as_root timeout --kill-after=10 "$DEADLINE" bash "$KEPT" </dev/null || exit 1
else
  echo "$HOST: has lost its script, as in a reboot. Rerun pulumi up." >&2
  exit 1
fi
