#!/bin/bash
# What `kubeadm init` and `kubeadm join` share.
source ./clear-node.sh
source ./listed-files.sh
source ../../../survey/kubernetes/crashes.sh
source ../../shell/services.sh

# Clears Muster's own earlier attempt, and never anything else.
begin_joining() {
  need_our_mark
  if has_begun_joining; then
    step "clearing what an earlier join left"
    write_mark started
    clear_node
  elif [[ -f /etc/kubernetes/kubelet.conf ]] || { [[ -n $OWN_ETCD ]] && has_etcd_data; }; then
    [[ -f /etc/kubernetes/kubelet.conf ]] || fail_fixable "$ETCD_DATA holds data that is not this cluster's. Move it away"
    fail "has joined another cluster since the survey. Rerun pulumi up."
  else
    refuse_used_folder
    printf '%s\n' /etc/kubernetes/pki/{,etcd/}* >"$STATE/owners-pki"
    [[ -n $OWN_ETCD ]] || touch "$STATE/owners-etcd"
    # `kubeadm reset` leaves this bridge with the former cluster's address, and no pod could then get one.
    if [[ -d /sys/class/net/cni0/brif && -z $(ls /sys/class/net/cni0/brif) ]]; then
      step "removing the network devices of a former cluster"
      clear_devices
    fi
  fi
  write_mark started
  write_config
  drop_unlisted config
  rm -f "$STATE"/stale.*
  # kubeadm makes it only on a control plane, and a kubelet without it logs an error every second.
  mkdir -p /etc/kubernetes/manifests
}

# A reset deletes what has the kubelet's names there.
refuse_used_folder() {
  local root name
  root=$(root_dir <<<"$KUBELET_FLAGS")
  [[ -n $root && ${root%/} != /var/lib/kubelet ]] || return 0
  for name in "${KUBELETS_NAMES[@]}"; do
    [[ -z $(ls -A "$root/$name" 2>/dev/null) ]] ||
      fail_fixable "$root/$name holds data that is not this node's. Move it away, or give the kubelet another root-dir"
  done
}

write_config() {
  local i
  for i in "${!ETCD_FILES[@]}"; do
    mkdir -p "${ETCD_FILES_PATH[i]%/*}"
    (umask 077 && printf '%s' "${ETCD_FILES_TEXT[i]}" >"${ETCD_FILES_PATH[i]}")
  done
  put_listed
  if [[ -n $ENCRYPTION && ! -f $ENCRYPTION_CONFIG ]]; then write_keys "$ENCRYPTION"; fi
  printf '%s' "$KUBEADM_CONFIG" >"$WORK/kubeadm.yaml"
  mkdir -p /var/lib/kubelet
  printf '%s\n' "$KUBELET_FLAGS" >/var/lib/kubelet/muster-flags.env
  if [[ -n $KUBELET_PATCH ]]; then
    mkdir -p "$PATCHES_PATH"
    printf '%s\n' "$KUBELET_PATCH" >"$PATCHES_PATH/kubeletconfiguration+merge.json"
  fi
}

# Synced, since Secrets that were written with a key which a power cut then lost could never be read.
write_keys() {
  mkdir -p "${ENCRYPTION_CONFIG%/*}"
  (umask 077 && printf '%s' "$1" >"$ENCRYPTION_CONFIG.new")
  sync "$ENCRYPTION_CONFIG.new"
  mv "$ENCRYPTION_CONFIG.new" "$ENCRYPTION_CONFIG"
  sync "${ENCRYPTION_CONFIG%/*}"
}

# So that `muster status --hosts` can tell that someone has edited them.
note_kubeadms_files() {
  sha256sum /var/lib/kubelet/{config.yaml,muster-flags.env} /etc/kubernetes/manifests/kube-{apiserver,controller-manager,scheduler}.yaml \
    >"$STATE/checksums" 2>/dev/null || true
}

# A joining control plane's kubelet may use its own API server. By the time that is up, the kubelet pauses for up to 16 s
# between tries, so it is restarted then.
kubelet_lags() {
  grep -qsF "server: https://$ADDRESS:" /etc/kubernetes/kubelet.conf &&
    kube get --raw /readyz --request-timeout 1s &>/dev/null
}

# kubeadm waits minutes for a kubelet or a control plane that keeps crashing. This does not.
run_kubeadm() {
  local pid polls=0 crashes='' may_lag=
  [[ $1 != join || $ROLE != control-plane ]] || may_lag=yes
  systemctl reset-failed kubelet 2>/dev/null || true
  (
    unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    exec kubeadm "$@" --config "$WORK/kubeadm.yaml" >"$WORK/output" 2>&1
  ) &
  pid=$!
  while [[ -d /proc/$pid && -z $crashes ]]; do
    sleep 0.2
    if ((++polls % 3 == 0)) && [[ -n $may_lag ]] && kubelet_lags; then
      may_lag=
      systemctl restart kubelet || true
    fi
    ((polls % 15 == 0)) || continue
    if kubelet_keeps_crashing; then crashes=kubelet; else crashes=$(crashed_components 4); fi
  done
  [[ -z $crashes ]] || kill "$pid" || true
  wait "$pid" && note_kubeadms_files && return
  [[ $crashes != kubelet ]] || service_failed kubelet
  [[ -z $crashes ]] || fail_fixable "its control plane does not start:" "$crashes" "Correct that setting or file"
  return 1
}

kubeadm_failed() {
  fail_fixable "kubeadm $1 failed:" "$(kubeadm_errors; crashed_components)" "Fix that (\"journalctl -u kubelet\" on the host may say more)"
}
