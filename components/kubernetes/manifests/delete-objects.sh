#!/bin/bash
# Deletes OBJECTS. With REPLACING, each must be unused, and is waited for.
source ../shell/roster.sh

is_gone() {
  quietly kube get "$@" --ignore-not-found -o name && [[ ! -s $WORK/output ]]
}

is_unbound() {
  kubectl_retrying get "persistentvolume/$1" --ignore-not-found -o 'jsonpath={.status.phase}'
  ! grep -qx Bound "$WORK/output"
}

# refuse_if_used NAME [NAMESPACE]. A delete would only wait for the last user, and could not be cancelled.
refuse_if_used() {
  local pods
  if [[ -z $2 ]]; then
    retry 20 is_unbound "$1" || fail_fixable "the volume $1 is bound, so it was not replaced. Delete its claim or undo the edit"
    return
  fi
  kubectl_retrying get pods "--namespace=$2" \
    -o 'jsonpath={range .items[*]}{.metadata.name} {.spec.volumes[*].persistentVolumeClaim.claimName}{"\n"}{end}'
  pods=$(awk -v claim="$1" '{ for (i = 2; i <= NF; i++) if ($i == claim) print $1 }' "$WORK/output" | paste -sd ' ')
  [[ -z $pods ]] || fail_fixable "the claim $2/$1 is used by $pods, so it was not replaced. Remove those pods or undo the edit"
}

lock
for i in "${!OBJECTS[@]}"; do
  kind=${OBJECTS_KIND[i]} name=${OBJECTS_NAME[i]} namespace=${OBJECTS_NAMESPACE[i]}
  object=("$kind/$name" ${namespace:+"--namespace=$namespace"})
  step "deleting the $kind $name"
  [[ -z $REPLACING ]] || refuse_if_used "$name" "$namespace"
  kubectl_retrying delete "${object[@]}" --ignore-not-found --wait=false
  [[ -z $REPLACING ]] || retry 120 is_gone "${object[@]}" ||
    fail_fixable "the $kind $name is still there after 120 s. See its finalizers"
done
