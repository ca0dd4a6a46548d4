#!/bin/bash
# The facts of one host.
source ./guards.sh
source ./modules.sh

probe_host() {
  if [[ -f $STATE/mark ]]; then fact mark <"$STATE/mark"; fi
  uname -m | fact machine
  uname -r | fact kernel
  if [[ -f /etc/os-release ]]; then fact os-release </etc/os-release; fi
  nproc | fact cpus
  awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo | fact memory-mib
  { cat /sys/class/dmi/id/product_uuid 2>/dev/null || true; } | fact product-uuid
  if [[ -f /etc/machine-id ]]; then fact machine-id </etc/machine-id; fi
  free_mib /var/lib | fact free-mib
  free_mib "$(programs_folder)" | fact opt-free-mib
  mounts | fact mounts
  name_servers | fact name-servers
  find /etc/cni/net.d/ -maxdepth 1 ! -type d -printf '%f\n' 2>/dev/null | fact cni-files || true
  kubelet_commands | fact kubelet-commands
  # With a package that has them, prepare.sh installs that.
  has_modules_package || missing_modules | fact missing-modules
  missing_tools | fact missing-tools
  # /proc, since a blank host may lack `ip`.
  awk '/32 host LOCAL/ { print last } { last = $2 }' /proc/net/fib_trie | sort -u | fact addresses
  tail -n +2 /proc/net/route | fact routes
  { cat /proc/net/tcp /proc/net/tcp6 2>/dev/null || true; } | awk '$4 == "0A" { sub(/.*:/, "", $2); print $2 }' | fact listening
  traits | fact traits
  if has containerd && systemctl cat containerd.service &>/dev/null; then containerd --version | fact containerd; fi
  if has runc; then { runc --version 2>/dev/null || true; } | fact runc; fi
  if owner_wrote_containerd_config; then
    fact containerd-config <"$CONTAINERD_CONFIG"
  elif [[ -f $STATE/originals$CONTAINERD_CONFIG ]]; then
    fact containerd-config <"$STATE/originals$CONTAINERD_CONFIG"
  fi
}

free_mib() {
  # uutils' df has no -m.
  df -Pk "$1" | awk 'NR == 2 { print int($4 / 1024) }'
}

# /opt/muster, or the nearest folder above it that exists.
programs_folder() {
  if [[ -d /opt/muster ]]; then echo /opt/muster; elif [[ -d /opt ]]; then echo /opt; else echo /; fi
}

# For each folder that Muster or the cluster writes: FOLDER, and its file system's FREE_BYTES, OPTIONS and MOUNT_POINT.
mounts() {
  local folder nearest
  for folder in /etc{,/kubernetes,/cni/net.d,/containerd,/systemd/system,/muster} /usr/local/{bin,sbin} /opt/cni/bin \
    /var/lib{,/muster,/kubelet,/containerd,/cni,/etcd} /var/log/{pods,containers} /run; do
    nearest=$folder
    while [[ ! -d $nearest/ ]]; do nearest=${nearest%/*}; done
    echo "$folder $(findmnt --bytes --raw --noheadings --output AVAIL,OPTIONS,TARGET --target "$nearest/" | tail -n 1)"
  done
}

# The file that the kubelet will give to CoreDNS, and then its servers.
name_servers() {
  local file=/etc/resolv.conf
  if systemctl is-active --quiet systemd-resolved; then file=/run/systemd/resolve/resolv.conf; fi
  echo "$file"
  awk '$1 == "nameserver" { print $2 }' "$file" 2>/dev/null || true
}

# The drop-ins that set the kubelet's command.
kubelet_commands() {
  grep -lsE '^\s*ExecStart\s*=' {/etc,/run,/usr/local/lib,/usr/lib,/lib}/systemd/system/kubelet.service.d/*.conf || true
}

missing_tools() {
  local tool
  for tool in "${NODE_TOOLS[@]}" haproxy; do has "$tool" || echo "$tool"; done
}

traits() {
  if [[ -d /run/systemd/system ]]; then echo systemd; fi
  if [[ -n $FAMILY ]]; then echo packages; fi
  if [[ -f /etc/kubernetes/kubelet.conf ]]; then echo kubelet-conf; fi
  if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then echo cgroup-v2; else echo cgroup-v1; fi
  if is_musters /usr/local/bin/containerd; then echo musters-containerd; fi
  if grep -qs '^use_local_image_pull' "$STATE/containerd.toml"; then echo pulls-locally; fi
  if is_musters /usr/local/sbin/runc; then echo musters-runc; fi
  if has_etcd_data; then echo etcd-data; fi
  if [[ -d $ETCD_DATA/lost+found ]]; then echo etcd-lost-found; fi
  if grep -q '^Id ' /proc/net/fib_trie; then echo routing-tables; fi
  if selinux_enforces; then echo selinux; fi
  if firewalld_runs; then echo firewalld; elif systemctl is-enabled firewalld &>/dev/null; then echo firewalld-at-boot; fi
  if ufw_is_on; then echo ufw; fi
  if [[ ,$(findmnt -no OPTIONS --target "$(programs_folder)" | tail -n 1), =~ ,(noexec|ro), ]]; then echo opt-unfit; fi
}
