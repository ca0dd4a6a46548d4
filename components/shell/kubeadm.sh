#!/bin/bash
# What `kubeadm init` and `kubeadm join` share.
source ./clear-node.sh
: "${KUBEADM_CONFIG:?}"

# Clears Muster's own earlier attempt, and never anything else.
begin_joining() {
  is_marked_as_ours || fail "does not carry this cluster's mark. Rerun pulumi up."
  if has_begun_joining; then
    step "clearing what an earlier join left"
    write_mark started
    clear_node
  elif [[ -f /etc/kubernetes/kubelet.conf ]] || { [[ $ROLE == control-plane ]] && has_etcd_data; }; then
    fail "has joined another cluster since the survey. Rerun pulumi up."
  fi
  write_mark started
  printf '%s' "$KUBEADM_CONFIG" >"$WORK/kubeadm.yaml"
}

# run_kubeadm VERB ARGUMENT...
run_kubeadm() {
  quietly direct kubeadm "$@" --config "$WORK/kubeadm.yaml"
}

kubeadm_failed() {
  local errors
  errors=$(grep -E '\[ERROR|^error' "$WORK/said" | cut -c1-500) || errors=$(said)
  fail "kubeadm $1 failed:"$'\n'"$errors"$'\n'"Mend that (\"journalctl -u kubelet\" on the host may say more), then rerun pulumi up."
}
