#!/bin/bash
# The facts of one host.
source ./node.sh

look_at_host() {
  if [[ -f $STATE/mark ]]; then fact mark <"$STATE/mark"; fi
  uname -m | fact machine
  if [[ -f /etc/machine-id ]]; then fact machine-id </etc/machine-id; fi
  df -Pm /var/lib | awk 'NR == 2 { print $4 }' | fact free-mib
  # /proc, since a blank host may lack `ip`.
  awk '/32 host LOCAL/ { print last } { last = $2 }' /proc/net/fib_trie | sort -u | fact addresses
  tail -n +2 /proc/net/route | fact routes
  traits | fact traits
  if has containerd && systemctl cat containerd.service &>/dev/null; then containerd --version | fact containerd; fi
  if owner_wrote_containerd_config; then
    fact containerd-config <"$CONTAINERD_CONFIG"
  elif [[ -f $STATE/originals$CONTAINERD_CONFIG ]]; then
    fact containerd-config <"$STATE/originals$CONTAINERD_CONFIG"
  fi
}

traits() {
  if [[ -d /run/systemd/system ]]; then echo systemd; fi
  if has apt-get || has dnf || has yum; then echo packages; fi
  if [[ -f /etc/kubernetes/kubelet.conf ]]; then echo kubelet-conf; fi
  if has_etcd_data; then echo etcd-data; fi
  if has getenforce && [[ $(getenforce) == Enforcing ]]; then echo selinux; fi
}
