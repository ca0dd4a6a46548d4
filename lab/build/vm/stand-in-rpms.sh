#!/usr/bin/env bash
# Makes a dnf repository of three packages that have the names of RHEL's, and hold the guest's own files.
set -euo pipefail
: "${OUT:?}" "${GUEST:?}"

mkdir upper work root
mount -t overlay -o "lowerdir=$GUEST/root,upperdir=upper,workdir=work" overlay root
mount --rbind /dev root/dev
kernel=$(ls root/lib/modules)

# package NAME PATTERN
package() {
  printf '%s\n' "Name: $1" 'Version: 1' 'Release: 1' "Summary: A stand-in for $1" 'License: none' 'AutoReqProv: no' \
    '%description' '%install' "cp -a --parents $2 %{buildroot}" '%files' "$2" >root/tmp/package.spec
  chroot root rpmbuild -bb --quiet --define '_rpmdir /tmp/rpm' --define '__os_install_post %nil' \
    --define '_build_id_links none' /tmp/package.spec
}

ln -s update-ca-certificates root/usr/sbin/update-ca-trust
package ca-certificates /usr/sbin/update-ca-trust
package conntrack-tools /usr/sbin/conntrack
package "kernel-modules-extra-$kernel" "/usr/lib/modules/$kernel/kernel/net/*/[bx][rt]_*"
chroot root createrepo_c --quiet /tmp/rpm
cp -r root/tmp/rpm "$OUT/"
