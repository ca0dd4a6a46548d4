#!/bin/bash
# An evicted pod must leave its Services' routes before it ends. That takes a controller manager that leads, and on each
# node a kube-proxy that runs and is watching the API. Neither holds for a while after a control plane restarts.
source ./roster.sh

# The longest pause between a Kubernetes client's tries. It also outlasts the election of a controller manager.
RECONNECT_SECONDS=60
# Longer than the gap between two pods of a rollout.
ROLLOUT_GAP_SECONDS=10
WAIT_SPENT=0

# ready_changes SELECTOR prints a line for each such system pod: TIME READY.
ready_changes() {
  kube -n kube-system get pods --selector "$1" \
    -o 'jsonpath={range .items[*].status.conditions[?(@.type=="Ready")]}{.lastTransitionTime} {.status}{"\n"}{end}'
}

# is_quiet SELECTOR SECONDS: whether none of these pods became Ready in that time, or is new and may yet. It goes by
# time and not by state, so that a node that is down for good holds up nothing.
is_quiet() {
  local changes time ready age
  changes=$(ready_changes "$1" 2>/dev/null | sort -r | sed -n 1,20p) || return 1
  while read -r time ready; do
    [[ -n $ready ]] || continue
    age=$(($(date +%s) - $(date -d "$time" +%s)))
    # A host whose clock is far ahead would otherwise never look quiet.
    age=${age#-}
    if [[ $ready == True ]]; then ((age >= $2)); else ((age >= RECONNECT_SECONDS)); fi || return 1
  done <<<"$changes"
}

is_ready_for_drain() {
  is_quiet tier=control-plane "$RECONNECT_SECONDS" && is_quiet k8s-app=kube-proxy "$ROLLOUT_GAP_SECONDS"
}

has_pods_to_evict() {
  kubectl_retrying get pods --all-namespaces --field-selector "spec.nodeName=$1" \
    -o 'jsonpath={range .items[*]}owner={.metadata.ownerReferences[0].kind}{"\n"}{end}'
  grep '^owner=' "$WORK/output" | grep -vxE 'owner=(DaemonSet|Node)' >/dev/null
}

# wait_before_draining NAME. All the drains of one script share one allowance of time.
wait_before_draining() {
  if ! has_pods_to_evict "$1" || is_ready_for_drain; then return; fi
  step "waiting for the control plane and kube-proxy to settle"
  local since=$((SECONDS - WAIT_SPENT))
  until is_ready_for_drain; do
    if ((SECONDS - since >= READY_SECONDS)); then
      step "they have not settled in $READY_SECONDS s, so a Service may lose requests while $1 is drained"
      break
    fi
    sleep 2
  done
  WAIT_SPENT=$((SECONDS - since))
}
