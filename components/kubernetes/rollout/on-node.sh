#!/bin/bash
# One PART of a node's update, on that node. Each is safe to repeat, so an update that failed simply starts over.
source ./settings.sh
source ./reboot.sh
source ./stalls.sh
source ../shell/crictl.sh
source ../shell/snapshot.sh
source ../shell/renew.sh

KEEPS_SETTINGS='^(download|keys|reboot|rebooted)$'

download_programs() {
  local name
  download_ahead kubeadm kubelet kubectl crictl "${FOLLOWING[@]}"
  for name in kubeadm kubelet kubectl crictl "${FOLLOWING[@]}"; do stage "$name"; done
  [[ $ROLE != control-plane ]] || is_stacked || stage etcd
  is_on_docker || import_images
}

upgrade_cluster() {
  keep_snapshot snapshot
  step "upgrading the cluster to $VERSION"
  without_stalls kubeadm_upgrade apply "$VERSION" --yes
}

# It writes the kubelet's config. On a control plane it first rewrites the pods, and rolls back any that fails to start.
upgrade_node() {
  step "running kubeadm upgrade node"
  without_stalls kubeadm_upgrade node
}

checkpoint_etcd() {
  local count
  await_control_plane
  count=$(sed -n 's/^ *- --snapshot-count=//p' /etc/kubernetes/manifests/etcd.yaml | tail -n 1)
  # The leader raises the cluster's version within four seconds, and the checkpoint must come after that.
  sleep 5
  have_etcd_checkpoint "$ADDRESS" /etc/kubernetes/pki/etcd/{ca.crt,healthcheck-client.{crt,key}} "${count:-10000}"
}

lock
need_our_mark
[[ $PART != settings ]] || keep_old_settings
[[ $PART =~ $KEEPS_SETTINGS ]] || write_config
use_site_proxy
case $PART in
  download) download_programs ;;
  settings) apply_settings ;;
  cluster) upgrade_cluster ;;
  node) upgrade_node ;;
  checkpoint) if is_stacked; then checkpoint_etcd; fi ;;
  keys) apply_keys ;;
  reboot) start_reboot ;;
  rebooted) await_return ;;
  renew) renew_certificates staged_kubeadm ;;
  kubelet)
    configure_crictl
    restart_kubelet
    ;;
esac
[[ $PART =~ $KEEPS_SETTINGS ]] || note_kubeadms_files
if [[ $ROLE == control-plane && $PART =~ ^(renew|kubelet|settings|rebooted)$ ]]; then
  await_control_plane
  fact admin-conf </etc/kubernetes/admin.conf
fi
