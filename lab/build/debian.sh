#!/usr/bin/env bash
# Makes everything that comes from Debian:
#   blank/      a root file system with the base system, systemd, sshd and sudo
#   apt/        a repository of PACKAGES and all that a blank host lacks for them
#   preloaded/  blank/ with those installed, and their services disabled
#   extras/     unpacked packages that go into images and archives
set -euo pipefail
: "${OUT:?}" "${PACKAGES:?}" "${APT_URL:?}"
export DEBIAN_FRONTEND=noninteractive LC_ALL=C
# shellcheck source=apt-index.sh
. "${0%/*}/apt-index.sh"

bootstrap() {
  # The hooks run while mmdebstrap's package lists still exist, and know what the new system already has.
  # shellcheck disable=SC2016
  mmdebstrap --mode=root --variant=minbase --include=systemd,systemd-sysv,dbus,openssh-server,sudo \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='APT::Sandbox::User "root"' \
    --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -y --download-only -o Dir::Cache::archives="$OUT/apt" install $PACKAGES' \
    --customize-hook='cd "$OUT/extras" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download busybox-static containernetworking-plugins' \
    bookworm "$OUT/blank"
}

unpack_extras() {
  local file
  for file in "$OUT"/extras/*.deb; do
    dpkg-deb -x "$file" "$OUT/extras"
    rm "$file"
  done
}

configure_blank() {
  local root=$OUT/blank
  rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/{hostname,resolv.conf} "$root/var/lib/dbus/machine-id"
  rm -f "$root"/etc/apt/sources.list.d/*
  : >"$root/etc/machine-id"
  echo "deb [trusted=yes] $APT_URL ./" >"$root/etc/apt/sources.list"
  # These would act on the kernel, devices or disk that all hosts share, or only burn its time.
  systemctl --quiet --root="$root" mask systemd-modules-load.service systemd-binfmt.service systemd-pstore.service \
    proc-sys-fs-binfmt_misc.automount sys-kernel-{config,debug,tracing}.mount dev-hugepages.mount \
    systemd-journald-audit.socket getty.target console-getty.service e2scrub_reap.service \
    {apt-daily,apt-daily-upgrade,dpkg-db-backup,e2scrub_all,fstrim}.timer
}

preload() {
  local root=$OUT/preloaded
  cp -a "$OUT/blank" "$root"
  cp -al "$OUT/apt" "$root/tmp/apt"
  printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
  chmod +x "$root/usr/sbin/policy-rc.d"
  unshare --mount --net --pid --fork --root="$root" --mount-proc sh -c 'apt-get -y install /tmp/apt/*.deb'
  rm -r "$root/tmp/apt" "$root/usr/sbin/policy-rc.d"
  systemctl --quiet --root="$root" disable containerd.service docker.service docker.socket haproxy.service
}

mkdir -p "$OUT/apt/partial" "$OUT/extras"
bootstrap
index_repository "$OUT/apt"
unpack_extras
configure_blank
preload
