#!/bin/bash
# The kernel modules that a node needs. Changes nothing.
source ./family.sh

# modprobe goes by its index, which may name a file that is gone.
can_load() {
  local steps verb file
  steps=$(modprobe --show-depends "$1" 2>/dev/null) || return 1
  while read -r verb file _; do [[ $verb != insmod || -f $file ]] || return 1; done <<<"$steps"
}

# Prints those that are neither loaded nor on the disk. Without modprobe there is no way to tell.
missing_modules() {
  local name
  has modprobe || return 0
  grep -qw overlay /proc/filesystems || can_load overlay || echo overlay
  [[ -d /proc/sys/net/bridge ]] || can_load br_netfilter || echo br_netfilter
  # iptables needs these, and a family that has a package of extra modules keeps them there.
  has_modules_package || return 0
  for name in nft_compat xt_conntrack xt_comment; do can_load "$name" || echo "$name"; done
}

# The running kernel's own package may be gone, as after an update with no reboot. Its extra modules then are too.
has_modules_package() {
  [[ -n $MODULES_PACKAGE && -d /lib/modules/$(uname -r) ]]
}
