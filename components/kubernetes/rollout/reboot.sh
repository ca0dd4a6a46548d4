#!/bin/bash
# Reboots a drained node once for REBOOT_ID. $STATE/reboot has that ID and the boot in which it was asked for.
source ./programs.sh

BOOT=$(</proc/sys/kernel/random/boot_id)

has_rebooted() {
  local id boot
  [[ -f $STATE/reboot ]] && read -r id boot <"$STATE/reboot" && [[ $id == "$REBOOT_ID" && $boot != "$BOOT" ]]
}

# Of any etcd that this node may have a member of.
all_members_are_healthy() {
  local own=/var/lib/muster/etcd pair file server tls=()
  if is_stacked; then
    etcd_control endpoint health --cluster
  elif [[ -x $own/bin/etcdctl ]]; then
    direct "$own/bin/etcdctl" --endpoints "https://$ADDRESS:2379" --cacert "$own/pki/ca.crt" --cert "$own/pki/member.crt" \
      --key "$own/pki/member.key" endpoint health --cluster
  elif [[ $ROLE == control-plane ]]; then
    for pair in cacert:cafile cert:certfile key:keyfile; do
      file=$(api_server_flag "etcd-${pair#*:}")
      [[ -z $file ]] || tls+=("--${pair%:*}" "$file")
    done
    for server in $(etcd_servers); do
      direct curl --silent --show-error --fail --max-time 10 "${tls[@]}" "${server%/}/health" || return 1
    done
  fi
}

# systemd ends containers last, all at once. An API server then hangs on without its etcd, and keeps the connections of other
# nodes' kubelets, until those nodes count as NotReady and their pods leave every Service.
stop_api_server_at_shutdown() {
  local id
  id=$(newest_container kube-apiserver 2>/dev/null) || true
  [[ -n $id ]] || return 0
  quietly systemd-run --remain-after-exit --property After=containerd.service --property Before=kubelet.service \
    --property "ExecStop=-$(type -P crictl) --runtime-endpoint $CONTAINER_RUNTIME_ENDPOINT stop --timeout 5 $id" true
}

start_reboot() {
  ! has_rebooted || return 0
  if [[ -n $BEFORE_REBOOT ]]; then
    step "running system.reboot.before"
    quietly bash -c "$BEFORE_REBOOT" 8>&- 9>&- ||
      fail_fixable "system.reboot.before failed, so it stays drained and is not rebooted:" "$(last_output)" "Correct the command or the host"
  fi
  step "rebooting"
  retry 120 quietly all_members_are_healthy ||
    fail_fixable "is not rebooted while a member of etcd is down: $(last_output 2)" "Bring that one up"
  stop_api_server_at_shutdown
  echo "$REBOOT_ID $BOOT" >"$STATE/reboot"
  sync "$STATE/reboot"
  # A moment later, so that this script can still say that it has ended.
  quietly systemd-run --on-active=2 --timer-property=AccuracySec=1s systemctl reboot
}

# Its Node still says Ready from before the reboot, until the kubelet reports this boot.
node_is_of_this_boot() {
  quietly direct kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s --cache-dir "$WORK/cache" \
    get node "$NAME" -o 'jsonpath={.status.nodeInfo.bootID}' && grep -qF "$BOOT" "$WORK/output"
}

await_return() {
  has_rebooted || fail "has not rebooted. See what holds up its shutdown, then rerun pulumi up."
  step "waiting up to $READY_SECONDS s for its kubelet"
  retry "$READY_SECONDS" node_is_of_this_boot || service_failed kubelet
  retry "$READY_SECONDS" quietly all_members_are_healthy ||
    fail_fixable "etcd is not whole after its reboot: $(last_output 2)" "Bring that member up"
}
