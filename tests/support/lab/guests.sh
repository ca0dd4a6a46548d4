#!/bin/bash
# Makes a virtual machine of the lab like other systems, with their real programs.
set -euo pipefail
[[ -e /etc/systemd/network/lab.network && ! -e /run/systemd/container ]]

# As Ubuntu 26.04 has them, which keeps GNU's cp, mv and rm.
rust_programs() {
  local program
  for program in /usr/lib/cargo/bin/coreutils/*; do
    [[ ${program##*/} =~ ^(cp|mv|rm)$ ]] || /usr/bin/ln -s "$program" /usr/local/bin/
  done
  /usr/bin/ln -s /usr/bin/sudo-rs /usr/local/bin/sudo
}

# The kernel stacks them only for a runc that has no profile, and Debian's matches the lab's runc but not Muster's.
stacked_profiles() {
  apparmor_parser --remove /etc/apparmor.d/runc
  rm /etc/apparmor.d/runc
  echo 'kernel.apparmor_restrict_unprivileged_unconfined = 1' >/etc/sysctl.d/10-apparmor.conf
  sysctl -q --load /etc/sysctl.d/10-apparmor.conf
}

swap_in_fstab() {
  fallocate -l 64M /swapfile
  chmod 600 /swapfile
  mkswap -q /swapfile
  echo '/swapfile none swap sw 0 0' >>/etc/fstab
  swapon -a
}

no_resolved() {
  systemctl mask --quiet --now systemd-resolved
  rm -rf /etc/resolv.conf /run/systemd/resolve
  echo 'nameserver 198.51.100.1' >/etc/resolv.conf
}

# It takes every Ethernet device that appears, but for the one that the lab has set up.
network_manager() {
  printf '%s\n' '[keyfile]' unmanaged-devices=interface-name:eth0 '[main]' dns=none '[device]' \
    'match-device=interface-name:flannel*;interface-name:owners*' managed=1 >/etc/NetworkManager/conf.d/lab.conf
  systemctl enable --quiet --now NetworkManager
}

# dnf in place of apt, on a system that lacks what the three packages of the lab's repository hold.
dnf_for_apt() {
  mv /usr/bin/apt-get /usr/bin/apt-get.hidden
  mkdir -p /etc/yum.repos.d /etc/dnf/vars
  echo 10 >/etc/dnf/vars/releasever
  printf '%s\n' '[lab]' name=lab baseurl=http://198.51.100.1:8080/rpm gpgcheck=0 >/etc/yum.repos.d/lab.repo
  rm /usr/sbin/conntrack /usr/lib/modules/*/kernel/net/*/[bx][rt]_*
}

# It needs a kernel that was booted with security=selinux. What an earlier boot wrote has no label yet.
selinux_enforcing() {
  restorecon -RF /etc /root /var
  sed -i 's/^SELINUX=.*/SELINUX=enforcing/' /etc/selinux/config
  setenforce 1
}
