#!/bin/bash
# Gives a node new settings, and restarts only what they concern. After any failure it puts the old ones back.
# shellcheck disable=SC2034 # UNDO is called after a failure.
source ./programs.sh

KUBELETS_FILES=(/var/lib/kubelet/{config.yaml,muster-flags.env})
CONTROL_PLANES_FILES=(/etc/kubernetes/pki/{apiserver.{crt,key},etcd-client/*} /etc/kubernetes/manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml)

keep_old_settings() {
  local file
  mkdir "$WORK/old"
  for file in "${KUBELETS_FILES[@]}" "${CONTROL_PLANES_FILES[@]}" "${LISTED_PATH[@]}"; do
    [[ ! -f $file ]] || cp -p --parents "$file" "$WORK/old"
  done
  UNDO=put_back
}

# restore_files PATH... fails if none has changed.
restore_files() {
  local file status=1
  for file in "$@"; do
    if [[ -f $WORK/old$file ]] && ! cmp -s "$WORK/old$file" "$file"; then install_file "$WORK/old$file" "$file" && status=0; fi
  done
  return "$status"
}

# Prints how it went, for the end of the failure's message.
put_back() {
  local i name readers=
  for i in "${!LISTED[@]}"; do
    if restore_files "${LISTED_PATH[i]}"; then readers+=" ${LISTED_READERS[i]}"; fi
  done
  restore_files "${CONTROL_PLANES_FILES[@]}"
  if restore_files "${KUBELETS_FILES[@]}" || [[ $readers == *kubelet* ]]; then systemctl restart kubelet; fi
  for name in ${readers//kubelet/}; do end_container "$name"; done
  if [[ $ROLE == control-plane ]] && ! { retry 180 api_answers && retry 120 own_pods_are_ready; }; then
    echo "Its old settings are back, but its control plane is not Ready yet."
  elif [[ -s $WORK/record.json ]] && ! retry 30 quietly kube replace -f "$WORK/record.json"; then
    echo "Its old settings are back, but the cluster's record still has the new ones."
  else
    echo "Its old settings are back."
  fi
}

# kubeadm keeps a certificate that exists, so the new one is made beside the CA in another folder. The API server
# reloads it by itself.
reissue_api_certificate() {
  local pki=/etc/kubernetes/pki
  step "reissuing the API server's certificate"
  install -d -m 700 "$WORK/pki"
  cp "$pki"/ca.{crt,key} "$WORK/pki"
  sed "s#^kind: ClusterConfiguration\$#&\\ncertificatesDir: $WORK/pki#" "$WORK/kubeadm.yaml" >"$WORK/aside.yaml"
  staged_kubeadm init phase certs apiserver --config "$WORK/aside.yaml"
  cp "$WORK"/pki/apiserver.{crt,key} "$pki"
}

# kubeadm writes manifests only where the kubelet reads them, so it gets a view in which that folder is another.
render_manifests() {
  mkdir "$WORK/manifests"
  stage kubeadm
  # shellcheck disable=SC2016 # The inner shell expands these.
  local aside=(unshare --mount sh -c 'mount --bind "$0" /etc/kubernetes/manifests && exec "$@"' "$WORK/manifests" "$STAGED/kubeadm" init phase)
  { quietly direct "${aside[@]}" control-plane all --config "$WORK/kubeadm.yaml" &&
    { ! is_stacked || quietly direct "${aside[@]}" etcd local --config "$WORK/kubeadm.yaml"; }; } ||
    fail_fixable "kubeadm cannot write the control plane's manifests:" "$(kubeadm_errors)" "Correct that setting"
}

# is_replaced COMPONENT OLD_CONTAINER. It ends the script as soon as the new one has crashed three times.
is_replaced() {
  local crash
  [[ $(newest_container "$1") =~ ^($2)?$ ]] && return 1
  crash=$(crashed_components 3 "$1")
  [[ -z $crash ]] || fail_fixable "$crash" "Correct or undo the edit"
  api_answers && own_pods_are_ready
}

pod_hashes() {
  kubelets_pods 2>/dev/null | grep -oE '"kubernetes.io/config.hash":"[^"]+' | sort || true
}

has_other_hashes() {
  [[ $(pod_hashes) != "$1" ]]
}

restart_component() {
  local name=$1 file=/etc/kubernetes/manifests/$1.yaml old hashes seconds=$((120 + READY_SECONDS))
  # A member that joined has these two flags otherwise than the first, and etcd reads them only at its first start.
  if cmp -s <(grep -v -- --initial-cluster "$file") <(grep -v -- --initial-cluster "$WORK/manifests/$name.yaml"); then
    reload_if_stale "$name"
    return
  fi
  step "restarting $name, and waiting up to $seconds s for it"
  old=$(newest_container "$name") hashes=$(pod_hashes)
  install_file "$WORK/manifests/$name.yaml" "$file"
  # The kubelet reads the folder at least every 20 s. If only a comment differed, it has nothing to restart.
  if retry 30 has_other_hashes "$hashes"; then await_replacement "$name" "$old"; else reload_if_stale "$name"; fi
}

# await_replacement COMPONENT OLD_CONTAINER
await_replacement() {
  local seconds=$((120 + READY_SECONDS))
  retry "$seconds" is_replaced "$@" ||
    fail_fixable "$1 is not Ready after $seconds s: $(last_output 4 | xargs; crashed_components)" "Correct or undo the edit"
  rm -f "$STATE/stale.$1"
}

# The kubelet starts it again. It would wait longer each time if it found the one that ended.
end_container() {
  local id
  for id in $(crictl ps --all --quiet --name "^$1\$" --label io.kubernetes.pod.namespace=kube-system); do
    quietly crictl stop -t 5 "$id" || true
    quietly crictl rm --force "$id" || true
  done
}

# Restarts a component if a file that it reads has changed.
reload_if_stale() {
  local old
  [[ -f $STATE/stale.$1 ]] || return 0
  step "restarting $1, and waiting up to $((120 + READY_SECONDS)) s for it"
  old=$(newest_container "$1")
  end_container "$1"
  await_replacement "$1" "$old"
}

# One phase of a change of keys. They are never put back, since a Secret may have been written with the new one.
apply_keys() {
  if ! cmp -s <(printf '%s' "$KEYS") "$ENCRYPTION_CONFIG"; then
    touch "$STATE/stale.kube-apiserver"
    write_keys "$KEYS"
  fi
  reload_if_stale kube-apiserver
}

# Joining nodes, and kubeadm on the other nodes, read the settings from the cluster.
upload_settings() {
  local minor=${VERSION#v}
  step "uploading the settings"
  retry 120 api_answers || true
  kube -n kube-system get configmap kubeadm-config kubelet-config{,-"${minor%.*}"} --ignore-not-found -o json |
    sed '/^ *"resourceVersion": /d' >"$WORK/record.json"
  staged_kubeadm init phase upload-config all --config "$WORK/kubeadm.yaml"
}

apply_settings() {
  local name
  if [[ -n $RECORDS_SETTINGS ]]; then
    reissue_api_certificate
    ((${#COMPONENTS[@]} == 0)) || render_manifests
    for name in "${COMPONENTS[@]}"; do restart_component "$name"; done
    upload_settings
  fi
  if [[ -n $APPLIES_ADD_ONS ]]; then
    step "running kubeadm upgrade node"
    kubeadm_upgrade node --etcd-upgrade=false
  elif [[ -n $RESTARTS_KUBELET ]]; then
    step "writing its kubelet's config"
    IGNORED_ERRORS='' kubeadm_upgrade node phase kubelet-config
  fi
  [[ -z $RESTARTS_KUBELET ]] || restart_kubelet
  [[ $ROLE != control-plane ]] || await_control_plane
  UNDO=
  drop_unlisted config
}
