#!/bin/bash
# The kernel modules that a node needs. Changes nothing.
source ./family.sh

# Prints those that are neither loaded nor on the disk. Without modprobe there is no way to tell.
missing_modules() {
  local name
  has modprobe || return 0
  grep -qw overlay /proc/filesystems || modprobe --dry-run overlay &>/dev/null || echo overlay
  [[ -d /proc/sys/net/bridge ]] || modprobe --dry-run br_netfilter &>/dev/null || echo br_netfilter
  # iptables needs these, and a family that has a package of extra modules keeps them there.
  has_modules_package || return 0
  for name in nft_compat xt_conntrack xt_comment; do modprobe --dry-run "$name" &>/dev/null || echo "$name"; done
}

# The running kernel's own package may be gone, as after an update with no reboot. Its extra modules then are too.
has_modules_package() {
  [[ -n $MODULES_PACKAGE && -d /lib/modules/$(uname -r) ]]
}
