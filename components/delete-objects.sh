#!/bin/bash
# Deletes the objects in OBJECTS, each as KIND NAME [NAMESPACE]. With WAIT_SECONDS, it also waits until they are gone.
source ./shell/roster.sh
: "${WAIT_SECONDS?}"

is_gone() {
  quietly kube get "$@" --ignore-not-found -o name && [[ ! -s $WORK/said ]]
}

lock
for item in "${OBJECTS[@]}"; do
  read -r kind name namespace <<<"$item"
  step "deleting the $kind $name"
  surely delete "$kind/$name" ${namespace:+"--namespace=$namespace"} --ignore-not-found --wait=false
  [[ -z $WAIT_SECONDS ]] || retry "$WAIT_SECONDS" is_gone "$kind/$name" ${namespace:+"--namespace=$namespace"} ||
    fail "the $kind $name is still in use after $WAIT_SECONDS s. Stop the pod or delete the claim that uses it, then rerun pulumi up."
done
