#!/bin/bash
# What a node has of the production settings. Changes nothing.
source ./node.sh

# A machine that drops the connection still answers ARP. The kernel needs 8 s to doubt an entry that it has already.
is_taken() {
  local end=$((SECONDS + 10))
  while [[ ! $(probe "$1:6443" 1) =~ open|refused ]]; do
    awk -v address="$1" '$1 == address && $3 == "0x2" { found = 1 } END { exit !found }' /proc/net/arp || return 1
    ((SECONDS < end)) || return 0
    sleep 0.5
  done
}

probe_production() {
  local unit
  if [[ -f $ENCRYPTION_CONFIG ]]; then fact encryption <"$ENCRYPTION_CONFIG"; fi
  if [[ -f /etc/kubernetes/manifests/kube-apiserver.yaml ]]; then
    api_server_flag encryption-provider-config | fact encryption-flag
  fi
  if [[ $(mark join) == "done" ]]; then printf '%s\n' "$(kubelets_folder)" "$(containerds_folder)" "$ETCD_DATA" | fact folders; fi
  for unit in "${SERVICES[@]}"; do
    if [[ -f /etc/systemd/system/$unit ]] && systemctl is-active --quiet "$unit"; then echo "$unit"; fi
  done | fact services
  [[ -n $VIRTUAL_ADDRESS ]] || return 0
  if grep -qsF " $VIRTUAL_ADDRESS/32" "$KEEPALIVED_CONFIG"; then
    fact virtual-address <<<own
  elif is_taken "$VIRTUAL_ADDRESS"; then
    fact virtual-address <<<taken
  fi
}
