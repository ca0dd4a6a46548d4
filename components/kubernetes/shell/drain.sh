#!/bin/bash
# Drains nodes, from a control plane. An evicted pod must leave its Services' routes before it ends. That needs an
# elected controller manager, and every kube-proxy watching the API. Both take a while after a control plane restarts.
source ./roster.sh
source ./routes.sh

# The longest pause between a Kubernetes client's tries. It also outlasts the election of a controller manager.
RECONNECT_SECONDS=60
# Longer than the gap between two pods of a rollout.
ROLLOUT_GAP_SECONDS=10
# A controller manager that outlived its API server's restart has all its watches back by then.
SHORT_OUTAGE_SECONDS=15
WAIT_SPENT=0

# ready_changes SELECTOR prints a line for each such system pod: TIME READY.
ready_changes() {
  kube -n kube-system get pods --selector "$1" \
    -o 'jsonpath={range .items[*].status.conditions[?(@.type=="Ready")]}{.lastTransitionTime} {.status}{"\n"}{end}'
}

# is_stable SELECTOR SECONDS: whether none of these pods became Ready in that time, or is new and may yet. It goes by
# time and not by state, so that a node that is down for good holds up nothing.
is_stable() {
  local changes time ready age
  changes=$(ready_changes "$1" 2>/dev/null | sort -r | sed -n 1,20p) || return 1
  while read -r time ready; do
    [[ -n $ready ]] || continue
    age=$(($(date +%s) - $(date -d "$time" +%s)))
    # A host whose clock is far ahead would otherwise never count as stable.
    age=${age#-}
    if [[ $ready == True ]]; then ((age >= $2)); else ((age >= RECONNECT_SECONDS)); fi || return 1
  done <<<"$changes"
}

# is_ready_for_drain NAME: because enough time has passed, or sooner because it is seen to be.
is_ready_for_drain() {
  if is_stable tier=control-plane "$RECONNECT_SECONDS" && is_stable k8s-app=kube-proxy "$ROLLOUT_GAP_SECONDS"; then return; fi
  # With one API server, clients that cannot be seen, such as an ingress controller, may be in a long pause.
  (($(ready_changes component=kube-apiserver 2>/dev/null | grep -c True || true) > 1)) && is_stable tier=control-plane 0 &&
    is_stable component=kube-apiserver "$SHORT_OUTAGE_SECONDS" && routes_follow_at_once "$1"
}

has_pods_to_evict() {
  kubectl_retrying get pods --all-namespaces --field-selector "spec.nodeName=$1" \
    -o 'jsonpath={range .items[*]}owner={.metadata.ownerReferences[0].kind}{"\n"}{end}'
  grep '^owner=' "$WORK/output" | grep -vxE 'owner=(DaemonSet|Node)' >/dev/null
}

# wait_before_draining NAME. All the drains of one script share one timeout.
wait_before_draining() {
  if ! has_pods_to_evict "$1" || is_ready_for_drain "$1"; then return; fi
  step "waiting up to $READY_SECONDS s for the control plane and kube-proxy to be stable"
  local since=$((SECONDS - WAIT_SPENT))
  until is_ready_for_drain "$1"; do
    if ((SECONDS - since >= READY_SECONDS)); then
      step "they are not stable after $READY_SECONDS s, so a Service may lose requests while $1 is drained"
      break
    fi
    sleep 2
  done
  WAIT_SPENT=$((SECONDS - since))
}

# The annotation tells Muster's cordon from the operator's, also in a later run.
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
# cordons of those nodes are lifted, since the operator may undo the edit.
drain() {
  local force=$1 name=$2 held budgets other
  wait_before_draining "$name"
  step "draining $name"
  local began=$SECONDS outcome="cannot be drained"
  # An interrupted proof of traffic leaves a pod that has no controller.
  quietly kube drain "$name" --ignore-daemonsets --pod-selector '!muster/proof' "$force" "$DRAIN_FLAG" --timeout "${DRAIN_SECONDS}s" && return
  ((SECONDS - began < DRAIN_SECONDS)) || outcome="was not drained in $DRAIN_SECONDS s"
  held=$(grep -iE 'error when (evicting|waiting)|^cannot delete' "$WORK/output" | sed 's/ (will retry.*)//' | sort -u | head -n 5) || held=$(last_output)
  budgets=$(kube get poddisruptionbudgets --all-namespaces \
    -o 'jsonpath={range .items[?(@.status.disruptionsAllowed==0)]}{.metadata.namespace}/{.metadata.name} {end}') || true
  for other in "${@:3}"; do lift_cordon "$other"; done
  fail "$name $outcome, so it is left running:"$'\n'"$held"$'\n'\
"${budgets:+Disruption budgets that allow nothing: ${budgets% }. }Move or delete those pods, then rerun pulumi up."
}
