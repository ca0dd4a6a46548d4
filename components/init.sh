#!/bin/bash
# Starts the cluster on its first control plane, and reports admin.conf.
source ./shell/kubeadm.sh
source ./shell/roster.sh
: "${ROSTER:?}"

lock
if [[ $(mark join) != "done" || ! -f /etc/kubernetes/kubelet.conf ]]; then
  begin_joining
  step "running kubeadm init"
  run_kubeadm init --skip-token-print || kubeadm_failed init
  create_roster "$ROSTER"
  write_mark "done"
fi
fact admin-conf </etc/kubernetes/admin.conf
