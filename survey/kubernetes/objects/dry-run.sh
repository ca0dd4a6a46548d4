#!/bin/bash
# Reports which of MANIFESTS the API server would refuse for a field, a value, a webhook or a kind. Changes nothing.
source ../node.sh

FAULTS='field not declared in schema|unknown field|failed calling (admission )?webhook|conversion webhook .* failed|no matches for kind'
FAULTS+='|: expected |: (Invalid|Required|Unsupported) value'

# is_refused PATH
is_refused() {
  ! quietly kube apply --server-side --force-conflicts --dry-run=server -f "$1" && grep -qE "$FAULTS" "$WORK/output"
}

step "trying the listed objects"
mkdir "$WORK/objects"
for i in "${!MANIFESTS[@]}"; do printf '%s' "${MANIFESTS[i]}" >"$WORK/objects/$i.json"; done
# All at once, and then one by one, since kubectl's errors do not all name their object.
if is_refused "$WORK/objects"; then
  for i in "${!MANIFESTS[@]}"; do
    if is_refused "$WORK/objects/$i.json"; then grep -E "$FAULTS" "$WORK/output" | fact "refusal-$i"; fi
  done
fi
