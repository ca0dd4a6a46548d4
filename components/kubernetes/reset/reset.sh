#!/bin/bash
# Restores a host to how Muster found it, except for distribution packages.
source ../shell/clear-node.sh
source ../../shell/reset-guard.sh
source ../../shell/services.sh
source ../../shell/security.sh

# Asks the API at PEERS, or at the kubelet's own endpoint, whether this Node exists.
ask_for_node() {
  local server
  for server in "${PEERS[@]}" ""; do
    if quietly direct kubectl --kubeconfig /etc/kubernetes/kubelet.conf ${server:+"--server=$server"} \
      --request-timeout 5s get --raw "/api/v1/nodes/$NAME"; then
      echo member
    elif grep -qF "nodes \"$NAME\" not found" "$WORK/output"; then
      echo removed
    else
      continue
    fi
    return
  done
  return 1
}

ask_cluster() {
  # A control plane whose Node someone deleted still counts towards etcd's quorum.
  if has_joined && is_stacked && quietly etcd_control endpoint health; then
    echo member
  elif [[ ! -f /etc/kubernetes/kubelet.conf ]]; then
    echo removed
  elif ! retry 10 ask_for_node; then
    if has_joined; then echo unknown; else echo removed; fi
  fi
}

# Muster's containerd is removed with its images. The owner's gets its own settings back.
restore_containerd() {
  local root
  [[ -f $STATE/containerd.was ]] || return 0
  was containerd enabled || systemctl disable --quiet containerd 2>/dev/null || true
  # Docker may have come to rely on it.
  was containerd active || systemctl is-active --quiet docker || systemctl stop containerd 2>/dev/null || true
  if [[ -f $STATE/containerd.brought ]] && ! systemctl is-active --quiet containerd; then
    empty /var/lib/containerd
    # Another folder may hold other data too.
    root=$(containerds_folder)
    [[ -z $root ]] || rm -rf --one-file-system "$root"/{io.containerd.*,tmpmounts}
  fi
  if owner_wrote_containerd_config && [[ -f $STATE/containerd.toml ]]; then keep_original "$CONTAINERD_CONFIG"; fi
}

remove_etcd_user() {
  [[ -f $STATE/etcd-user ]] || return 0
  [[ ! -d $ETCD_DATA ]] || chown root: "$ETCD_DATA"
  userdel etcd 2>/dev/null || true
}

lock
# A script that was sent ahead holds secrets, and one that never started has left no mark.
[[ -f $STATE/mark ]] || rm -f /run/muster-*.sh.*
exit_unless_resettable
step resetting
for unit in "${SERVICES[@]}" muster-backup.service; do
  [[ ! -f /etc/systemd/system/$unit ]] || systemctl disable --now --quiet "$unit" 2>/dev/null || true
done
if has_begun_joining; then clear_node; fi
remove_etcd_user
systemctl disable --now --quiet kubelet 2>/dev/null || true
systemctl disable --now --quiet muster-api-proxy 2>/dev/null || true
restore_containerd
close_firewall
# In place, since it may be a mount point.
if grep -qs ' # muster$' /etc/hosts; then
  sed '/ # muster$/d' /etc/hosts >"$WORK/hosts"
  cat "$WORK/hosts" >/etc/hosts
fi
release_all
systemctl daemon-reload
[[ ! -f $STATE/containerd.was ]] || systemctl try-restart containerd 2>/dev/null || true
rm -rf /opt/muster/{kubeadm,kubelet,kubectl,crictl,cni-plugins,containerd,runc,etcd} /var/lib/muster-{bundle,backup} /run/muster-*.sh.*
# The mark goes last, so that an interrupted reset runs again.
rm -rf "$STATE"
rmdir /opt/muster /etc/muster /var/lib/muster /etc/systemd/system/{kubelet,containerd}.service.d 2>/dev/null || true
