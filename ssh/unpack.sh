#!/bin/sh
# Runs PACKED, a script in gzip and base64. gzip's own checksum keeps a damaged one from running.
: "${HOST:?}" "${PACKED:?}"

if ! script=$(printf '%s' "$PACKED" | base64 -d | gzip -d); then
  echo "$HOST: cannot unpack Muster's script. Install gzip and coreutils, then rerun pulumi up." >&2
  exit 1
fi
eval "$script"
