#!/bin/bash
# One PART of a node's update, on that node. Each is safe to repeat, so an update that failed simply starts over.
source ./settings.sh
source ../shell/snapshot.sh
source ../shell/renew.sh

download_programs() {
  local name
  for name in kubeadm kubelet kubectl crictl "${FOLLOWING[@]}"; do stage "$name"; done
  [[ $ROLE != control-plane ]] || is_stacked || stage etcd
  is_on_docker || import_images
}

upgrade_cluster() {
  keep_snapshot snapshot
  step "upgrading the cluster to $VERSION"
  kubeadm_upgrade apply "$VERSION" --yes
}

# It writes the kubelet's config. On a control plane it first rewrites the pods, and rolls back any that fails to start.
upgrade_node() {
  step "running kubeadm upgrade node"
  kubeadm_upgrade node
}

lock
need_our_mark
[[ $PART != settings ]] || keep_old_settings
write_config
use_site_proxy
case $PART in
  download) download_programs ;;
  settings) apply_settings ;;
  cluster) upgrade_cluster ;;
  node) upgrade_node ;;
  renew) renew_certificates staged_kubeadm ;;
  kubelet) restart_kubelet ;;
esac
[[ $PART == download ]] || note_kubeadms_files
if [[ $ROLE == control-plane && $PART =~ ^(renew|kubelet|settings)$ ]]; then
  await_control_plane
  fact admin-conf </etc/kubernetes/admin.conf
fi
