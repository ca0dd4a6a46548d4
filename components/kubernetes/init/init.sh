#!/bin/bash
# Starts the cluster on its first control plane, and reports admin.conf.
source ../shell/kubeadm.sh
source ../shell/roster.sh
source ../../shell/download.sh

# An external etcd outlives a destroy. An init over its data would give that cluster a second CA.
refuse_used_etcd() {
  write_config
  use_site_proxy
  stage etcd
  local cause=
  if ! quietly direct "$STAGED"/etcd-*/etcdctl "${EXTERNAL_ETCD[@]}" get --keys-only "$ETCD_PREFIX/namespaces/kube-system"; then
    cause="cannot ask the external etcd: $(last_output 1). Check kubernetes.etcd, and that this host reaches it."
  elif grep -q kube-system "$WORK/output"; then
    cause="the external etcd holds a cluster already. Use muster restore or, if that cluster may go, delete the keys under $ETCD_PREFIX."
  fi
  rm -rf /etc/kubernetes/pki/etcd-client "$ENCRYPTION_CONFIG"
  [[ -z $cause ]] || fail "$cause"
}

lock
if ! has_joined || [[ ! -f /etc/kubernetes/kubelet.conf ]]; then
  if ((${#EXTERNAL_ETCD[@]} > 0)) && ! has_begun_joining; then refuse_used_etcd; fi
  begin_joining
  step "running kubeadm init"
  run_kubeadm init --skip-token-print || kubeadm_failed init
  create_roster "$ROSTER"
  write_mark "done"
fi
fact admin-conf </etc/kubernetes/admin.conf
