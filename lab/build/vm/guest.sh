#!/usr/bin/env bash
# Makes what a virtual machine starts from:
#   root/    Debian 13 with its kernel, systemd-resolved, AppArmor and PACKAGES, and with DORMANT installed but off
#   mirror/  a repository of PACKAGES
set -euo pipefail
: "${OUT:?}" "${ARCH:?}" "${PACKAGES:?}" "${DORMANT:?}" "${APT_URL:?}"
export DEBIAN_FRONTEND=noninteractive LC_ALL=C
root=$OUT/root
# shellcheck source=../apt-index.sh
. "${0%/*}/../apt-index.sh"

bootstrap() {
  # shellcheck disable=SC2016 # mmdebstrap's shell expands these.
  mmdebstrap --mode=root --variant=minbase \
    --include="systemd systemd-sysv systemd-resolved udev dbus openssh-server sudo apparmor linux-image-cloud-$ARCH $PACKAGES $DORMANT" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='APT::Sandbox::User "root"' \
    --customize-hook='cd "$OUT/mirror/debian-13" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download $PACKAGES' \
    trixie "$root"
}

configure() {
  rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/{hostname,resolv.conf} "$root/var/lib/dbus/machine-id"
  rm -f "$root"/etc/apt/sources.list.d/*
  : >"$root/etc/machine-id"
  echo "deb [trusted=yes] $APT_URL ./" >"$root/etc/apt/sources.list"
  echo "/dev/vda / ext4 defaults 0 0" >"$root/etc/fstab"
  systemctl --quiet --root="$root" enable systemd-networkd.service
  systemctl --quiet --root="$root" disable {containerd,haproxy,firewalld,NetworkManager{,-wait-online}}.service
  # These would only burn the time of an emulated processor.
  systemctl --quiet --root="$root" mask {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim,dnf-makecache}.timer getty.target
  systemctl --quiet --root="$root" mask selinux-autorelabel-mark.service systemd-network-generator.service
  mkdir -p "$root"/etc/systemd/{system-generators,system/firewalld.service.d}
  ln -s /dev/null "$root/etc/systemd/system-generators/systemd-ssh-generator"
  find "$root/etc/apparmor.d" -maxdepth 1 -type f ! -name runc -delete
  # firewalld's own check of its start gives up sooner than an emulated one is ready.
  printf '%s\n' '[Service]' ExecStartPost= TimeoutStartSec=600 >"$root/etc/systemd/system/firewalld.service.d/lab.conf"
  rm -f "$root/.autorelabel"
  # Labelled here, since an emulated first boot with SELinux would take minutes for it.
  chroot "$root" setfiles -F /etc/selinux/default/contexts/files/file_contexts /
}

mkdir -p "$OUT/mirror/debian-13"
bootstrap
index_repository "$OUT/mirror/debian-13"
configure
