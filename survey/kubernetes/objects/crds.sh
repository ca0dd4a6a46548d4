#!/bin/bash
# Reports which of CRDS have objects. One whose objects cannot be listed counts as used. Changes nothing.
source ../node.sh

for name in "${CRDS[@]}"; do
  if ! kube get "$name" --all-namespaces -o name >"$WORK/used" 2>/dev/null || [[ -s $WORK/used ]]; then echo "$name"; fi
done | fact crds-in-use
