#!/bin/bash
# One PART of the turn of the member NODE, from a control plane. It takes no lock, since several turns may run at once.
source ../shell/drain.sh
: "${PART:?}" "${NODE:?}" "${NODE_ADDRESS:?}" "${VERSION:?}" "${READY_SECONDS:?}" "${FIELD:?}" "${NO_NETWORK?}"

is_back() {
  local template='{.status.nodeInfo.kubeletVersion} {range .status.conditions[?(@.type=="Ready")]}{.status} {.message}{end}'
  quietly kube get node "$NODE" -o "jsonpath=$template" &&
    grep -qE "^$VERSION\\S* (True${NO_NETWORK:+|.*NetworkReady=false})" "$WORK/output"
}

case $PART in
  begin)
    record "$FIELD"
    [[ " ${STALE[*]} " != *" etcd "* ]] || before_control_planes_change
    drop_nodes "${STALE[@]}"
    ;;
  drain)
    cordon "$NODE"
    # A kubelet that an earlier turn left dead would hold the drain for ever.
    [[ -n $(silent_kubelets "$NODE_ADDRESS") ]] || drain --force=false "$NODE" "$NODE"
    ;;
  finish)
    step "waiting for $NODE"
    retry "$READY_SECONDS" is_back ||
      fail "$NODE is not Ready as $VERSION after $READY_SECONDS s: $(last_output 1). See \"journalctl -u kubelet\" on it, then rerun pulumi up."
    lift_cordon "$NODE"
    record "$FIELD"
    ;;
esac
