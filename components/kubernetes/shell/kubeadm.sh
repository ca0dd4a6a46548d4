#!/bin/bash
# What `kubeadm init` and `kubeadm join` share.
source ./clear-node.sh

# Clears Muster's own earlier attempt, and never anything else.
begin_joining() {
  need_our_mark
  if has_begun_joining; then
    step "clearing what an earlier join left"
    write_mark started
    clear_node
  elif [[ -f /etc/kubernetes/kubelet.conf ]] || { [[ -n $OWN_ETCD ]] && has_etcd_data; }; then
    fail "has joined another cluster since the survey. Rerun pulumi up."
  else
    printf '%s\n' /etc/kubernetes/pki/{,etcd/}* >"$STATE/owners-pki"
    [[ -n $OWN_ETCD ]] || touch "$STATE/owners-etcd"
  fi
  write_mark started
  write_config
  # kubeadm makes it only on a control plane, and a kubelet without it logs an error every second.
  mkdir -p /etc/kubernetes/manifests
}

write_config() {
  local i
  for i in "${!ETCD_FILES[@]}"; do
    mkdir -p "${ETCD_FILES_PATH[i]%/*}"
    (umask 077 && printf '%s' "${ETCD_FILES_TEXT[i]}" >"${ETCD_FILES_PATH[i]}")
  done
  printf '%s' "$KUBEADM_CONFIG" >"$WORK/kubeadm.yaml"
  mkdir -p /var/lib/kubelet
  printf '%s\n' "$KUBELET_FLAGS" >/var/lib/kubelet/muster-flags.env
  if [[ -n $KUBELET_PATCH ]]; then
    mkdir -p "$PATCHES_PATH"
    printf '%s\n' "$KUBELET_PATCH" >"$PATCHES_PATH/kubeletconfiguration+merge.json"
  fi
}

run_kubeadm() {
  quietly direct kubeadm "$@" --config "$WORK/kubeadm.yaml"
}

kubeadm_failed() {
  fail_fixable "kubeadm $1 failed:" "$(kubeadm_errors)" "Fix that (\"journalctl -u kubelet\" on the host may say more)"
}
