#!/bin/bash
# Removes all that kubeadm, the kubelet and the pod network made on a host. Unlike `kubeadm reset`, it needs no API
# server, so it is as quick when the whole cluster is going.
source ./mark.sh

KUBELETS_NAMES=(pods plugins plugins_registry pod-resources checkpoints image_manager)

clear_node() {
  systemctl stop kubelet 2>/dev/null || true
  remove_pods
  clear_proxy_rules
  unmount_volumes
  clear_kubelets_folder
  empty /var/lib/kubelet /var/lib/cni /var/log/pods /var/log/containers
  remove_kubeadms_files
  if [[ $(mark role) == control-plane && ! -f $STATE/owners-etcd ]]; then
    if [[ $ETCD_DATA == /var/lib/etcd ]]; then empty /var/lib/etcd; else rm -rf "$ETCD_DATA"/{member,muster-*}; fi
  fi
  clear_network
}

# The host may lack the programs for nftables and IPVS, and kube-proxy's image has them. Its pod has gone with the Node.
clear_proxy_rules() {
  local image
  # Only the mode iptables has that chain, and clear_devices removes its rules.
  ! quietly iptables --wait -t nat -S KUBE-NODEPORTS && systemctl is-active --quiet containerd || return 0
  image=$(ctr -n k8s.io images list --quiet | grep '/kube-proxy:' | sort -V | tail -1) || return 0
  quietly timeout 60 ctr -n k8s.io run --rm --net-host --privileged "$image" "muster-cleanup-$$" kube-proxy --cleanup ||
    say "kube-proxy could not remove all its rules: $(last_output 1). They are gone after a reboot."
}

remove_pods() {
  local id
  if is_on_docker; then docker ps --all --quiet --filter label=io.kubernetes.pod.name | xargs -r docker rm --force >/dev/null; fi
  systemctl is-active --quiet containerd || return 0
  timeout 60 crictl --timeout 20s rmp --all --force &>/dev/null || true
  # CRI cannot stop a pod whose network plugin is broken.
  for id in $(ctr -n k8s.io containers list -q); do
    ctr -n k8s.io tasks delete --force "$id" &>/dev/null || true
    ctr -n k8s.io containers delete "$id" &>/dev/null || true
  done
  # A shim can outlive its pod, and containerd then no longer knows of it.
  pkill -KILL -f '^[^ ]*containerd-shim[^ ]* -namespace k8s\.io ' || true
}

# A folder that the list names may be a whole disk with other data on it, so only the kubelet's own names go.
clear_kubelets_folder() {
  local root name
  root=$(kubelets_folder)
  [[ -n $root ]] || return 0
  for name in "${KUBELETS_NAMES[@]}"; do
    empty "$root/$name"
    rmdir "$root/$name" 2>/dev/null || true
  done
  rm -f "$root"/{{cpu,memory,dra}_manager,{allocated,actuated}_pods}_state
}

mounted_volumes() {
  local point usual own
  usual=$(readlink -f /var/lib/kubelet) own=$(readlink -f "$(kubelets_folder)") || true
  while read -r _ point _; do
    printf -v point '%b' "${point//\\/\\0}"
    if [[ $point == "$usual"/* || (-n $own && ($point == "$own"/pods/* || $point == "$own"/plugins/*)) ]]; then echo "$point"; fi
  done </proc/self/mounts | sort -r
}

# Emptying the kubelet's folder with a volume still mounted in it would delete that volume's data.
unmount_volumes() {
  local point
  mounted_volumes | while read -r point; do umount "$point" || umount --lazy "$point" || true; done 2>/dev/null
  point=$(mounted_volumes)
  [[ -z $point ]] || fail "cannot unmount $point. Unmount it by hand, then rerun."
}

# The folders stay, since they may be mount points.
empty() {
  local folder
  for folder in "$@"; do
    [[ ! -d $folder ]] || find -H "$folder" -xdev -mindepth 1 ! -name lost+found -delete
  done
}

# Operators keep files of their own there, such as an audit policy, an encryption key or a CA that they brought.
remove_kubeadms_files() {
  local file
  for file in /etc/kubernetes/{{admin,super-admin,kubelet,bootstrap-kubelet,controller-manager,scheduler}.conf,tmp} \
    /etc/kubernetes/manifests/{{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml,.kubelet-keep} \
    /etc/kubernetes/pki/{ca,sa,apiserver{,-kubelet-client,-etcd-client},front-proxy-{ca,client}}.{crt,key,pub} \
    /etc/kubernetes/pki/etcd/{ca,server,peer,healthcheck-client}.{crt,key} /etc/kubernetes/pki/etcd-client "$ENCRYPTION_CONFIG"; do
    grep -qsxF "$file" "$STATE/owners-pki" || rm -rf "$file"
  done
  rmdir /etc/kubernetes/{pki/etcd,pki,manifests} 2>/dev/null || true
}

clear_network() {
  local file
  # Cilium sets the other files aside.
  for file in /etc/cni/net.d/*.cilium_bak; do [[ ! -f $file ]] || mv "$file" "${file%.*}"; done
  for file in /etc/cni/net.d/*; do
    grep -qsxF "$file" "$STATE/owners-cni" || rm -rf "$file"
  done
  clear_devices
}

# With the pod network's rules and its files in /run and /opt.
clear_devices() {
  local file link tables
  clear_cilium
  clear_flannel_routes
  for file in "${NETWORK_PATHS[@]}"; do
    if [[ -d $file ]]; then empty "$file"; else rm -f "$file"; fi
  done
  for link in cni0 kube-ipvs0 "${NETWORK_LINKS[@]}"; do ip link delete "$link" 2>/dev/null || true; done
  for tables in iptables ip6tables; do
    "$tables-save" >"$WORK/rules" 2>/dev/null || continue
    printf '%s\n' KUBE- CNI-HOSTPORT CNI-DN- "${NETWORK_RULES[@]}" | grep -vFf - "$WORK/rules" | "$tables-restore" || true
  done
}

# With host-gw they are on the host's own device, and would keep it from joining again.
clear_flannel_routes() {
  local range
  range=$(sed -n 's/^FLANNEL_NETWORK=//p' /run/flannel/subnet.env 2>/dev/null) || return 0
  [[ -z $range ]] || ip route flush root "$range" || true
}

# What is no link, iptables rule or plain file. Its programs go before their maps: without those they drop the host's packets.
clear_cilium() {
  [[ -d /run/cilium ]] || return 0
  detach_cilium_filters
  # Unpinning detaches the programs on the cgroups and, from Linux 6.6, those on the devices.
  rm -rf /sys/fs/bpf/cilium
  rm -rf /sys/fs/bpf/tc/globals/cilium_*
  while umount --lazy /run/cilium/cgroupv2 2>/dev/null; do :; done
  clear_cilium_routing -4
  clear_cilium_routing -6
}

detach_cilium_filters() {
  local link side priority
  for link in /sys/class/net/*; do
    for side in ingress egress; do
      for priority in $(tc filter show dev "${link##*/}" "$side" 2>/dev/null | sed -nE 's/.* pref ([0-9]+) bpf .* cil_.*/\1/p'); do
        tc filter delete dev "${link##*/}" "$side" pref "$priority" || true
      done
    done
  done
}

# clear_cilium_routing -4|-6
clear_cilium_routing() {
  local table range via
  # Those of its proxy.
  for table in 2004 2005; do
    while ip "$1" rule delete table "$table"; do :; done
    ip "$1" route flush table "$table" || true
  done 2>/dev/null
  # It moves the kernel's first rule behind its own.
  if [[ -n $(ip "$1" rule list pref 100 table local 2>/dev/null) && -z $(ip "$1" rule list pref 0) ]]; then
    ip "$1" rule add pref 0 table local protocol kernel && ip "$1" rule delete pref 100 table local
  fi
  # Without a tunnel, it routes to each node's pods in the kernel's name. The kernel's own routes have no gateway.
  while read -r range via _; do
    [[ $via != via ]] || ip "$1" route delete "$range" proto kernel || true
  done < <(ip "$1" route list proto kernel 2>/dev/null)
}
