#!/usr/bin/env bash
# boot.sh QEMU...: makes a virtual machine's disk if it has none, plugs it in, and becomes QEMU.
set -euo pipefail
: "${DIR:?}" "${LAYERS:?}" "${ADDRESS:?}" "${GATEWAY:?}" "${LINK:?}" "${PUBLIC_KEY:?}"
export ROOT=$DIR/root
disk=$DIR/disk
umask 022

make_disk() {
  rm -rf "$disk"
  mkdir -p "$ROOT" "$disk"/{upper,work}
  mount -t overlay -o "lowerdir=$LAYERS,upperdir=$disk/upper,workdir=$disk/work,volatile" overlay "$ROOT"
  mount --bind /dev/null "$ROOT/dev/null"
  bash "${0%/*}/../provision.sh"
  umount "$ROOT/dev/null"
  # For `lab ssh`, whoever the listed user is.
  install -D -m 600 "$PUBLIC_KEY" "$ROOT/root/.ssh/authorized_keys"
  printf '%s\n' '[Match]' Name=eth0 '[Network]' "Address=$ADDRESS/24" "Gateway=$GATEWAY" "DNS=$GATEWAY" \
    >"$ROOT/etc/systemd/network/lab.network"
  ln -sf ../run/systemd/resolve/stub-resolv.conf "$ROOT/etc/resolv.conf"
  # SELinux's labels, for what the other layers and the lines above have added.
  chroot "$ROOT" /usr/sbin/setfiles -F /etc/selinux/default/contexts/files/file_contexts /
  cp "$ROOT"/boot/vmlinuz-* "$disk/kernel"
  cp "$ROOT"/boot/initrd.img-* "$disk/initrd"
  mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=1 -d "$ROOT" "$disk/new.img" 16G
  umount "$ROOT"
  sed -E 's/(.{8})(.{4})(.{4})(.{4})/\1-\2-\3-\4-/' "$disk/upper/etc/machine-id" >"$disk/uuid"
  mv "$disk/new.img" "$disk/root.img"
}

echo $$ >"$DIR/pid.new"
mv "$DIR/pid.new" "$DIR/pid"
[ -e "$disk/root.img" ] || make_disk
ip tuntap add "$LINK" mode tap
ip link set "$LINK" master lab up
cd "$disk"
exec "$@" -uuid "$(<uuid)"
