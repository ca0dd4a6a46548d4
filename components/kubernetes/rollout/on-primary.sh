#!/bin/bash
# One PART of the update of NODE, on the primary control plane. It takes no lock, since several may run at once.
source ../shell/drain.sh

is_back() {
  local template='{.status.nodeInfo.kubeletVersion} {range .status.conditions[?(@.type=="Ready")]}{.status} {.message}{end}'
  quietly kube get node "$NODE" -o "jsonpath=$template" &&
    grep -qE "^$VERSION\\S* (True${NO_NETWORK:+|.*NetworkReady=false})" "$WORK/output"
}

case $PART in
  begin)
    record "$FIELD"
    drop_stale_members
    ;;
  drain)
    cordon "$NODE"
    # A kubelet that an earlier update left dead would block the drain for ever.
    [[ -n $(silent_kubelets "$NODE_ADDRESS") ]] || drain --force=false "$NODE" "$NODE"
    ;;
  finish)
    step "waiting up to $READY_SECONDS s for $NODE"
    retry "$READY_SECONDS" is_back ||
      fail_fixable "$NODE is not Ready as $VERSION after $READY_SECONDS s: $(last_output 1). See \"journalctl -u kubelet\" on it"
    lift_cordon "$NODE"
    record "$FIELD"
    ;;
esac
