#!/bin/bash
# Draining, from a control plane.
source ./before-drain.sh

# The note tells Muster's cordon from the operator's, also in a later run.
cordon() {
  kubectl_retrying get node "$1" -o 'jsonpath={.spec.unschedulable}'
  if grep -q true "$WORK/output"; then return; fi
  kubectl_retrying annotate node "$1" muster/cordoned=true --overwrite
  kubectl_retrying cordon "$1"
}

lift_cordon() {
  kubectl_retrying get node "$1" --ignore-not-found -o 'jsonpath={.metadata.annotations.muster/cordoned}'
  grep -q true "$WORK/output" || return 0
  kubectl_retrying uncordon "$1"
  kubectl_retrying annotate node "$1" muster/cordoned-
}

# drain --force[=false] NAME CORDONED... With force, pods that no controller would bring back go too. On a failure, the
# cordons of those nodes are lifted, since the edit may be taken back.
drain() {
  local force=$1 name=$2 held budgets other
  wait_before_draining "$name"
  step "draining $name"
  quietly kube drain "$name" --ignore-daemonsets "$force" "$DRAIN_FLAG" --timeout "${DRAIN_SECONDS}s" && return
  held=$(grep -iE 'error when (evicting|waiting)|^cannot delete' "$WORK/output" | sed 's/ (will retry.*)//' | sort -u | head -n 5) || held=$(last_output)
  budgets=$(kube get poddisruptionbudgets --all-namespaces \
    -o 'jsonpath={range .items[?(@.status.disruptionsAllowed==0)]}{.metadata.namespace}/{.metadata.name} {end}') || true
  for other in "${@:3}"; do lift_cordon "$other"; done
  fail "$name was not drained in $DRAIN_SECONDS s, so it is left running:"$'\n'"$held"$'\n'\
"${budgets:+Disruption budgets that allow nothing: ${budgets% }. }Move or delete those pods, then rerun pulumi up."
}
