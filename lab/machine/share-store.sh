#!/usr/bin/env bash
# share-store.sh FROM TO...: copies containerd's store. Layers never change, so they are linked, and are in memory once.
set -euo pipefail
from=$1

for to in "${@:2}"; do
  rm -rf "$to"
  cp -al "$from" "$to"
  (cd "$from" && cp -a --parents --remove-destination ./*/*.db "$to")
done
