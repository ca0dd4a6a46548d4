#!/usr/bin/env bash
# Process 1 of a host, in new namespaces of every kind but user and time. It ends by becoming systemd.
set -euo pipefail
: "${DIR:?}" "${LAYERS:?}" "${ADDRESS:?}" "${GATEWAY:?}" "${NETNS:?}" "${LINK:?}" "${CGROUP_MOUNTS:?}" "${BOUNDS:?}"
[ $$ = 1 ] || { echo "$0 must be process 1 of a new namespace" >&2 && exit 1; }
export ROOT=$DIR/root
disk=$DIR/disk
umask 022

# /proc is still the machine's, so this is the ID that the machine knows this process by.
record_pid() {
  local pid
  read -r pid _ </proc/self/stat
  # An empty file would pass for a host that has died.
  echo "$pid" >"$DIR/pid.new"
  mv "$DIR/pid.new" "$DIR/pid"
}

plug_in() {
  # The same MAC address at every boot keeps the neighbours' ARP caches true.
  ip link add eth0 address "$(printf '02:00:00:00:00:%02x' "${ADDRESS##*.}")" type veth peer name "$LINK" netns "$NETNS"
  ip -n "$NETNS" link set "$LINK" master lab up
  ip -batch - <<COMMANDS
link set lo up
link set eth0 up
address add $ADDRESS/24 dev eth0
route add default via $GATEWAY
COMMANDS
  # A new namespace inherits this from the machine.
  echo 0 >/proc/sys/net/ipv4/ip_forward
}

mount_disk() {
  mkdir -p "$ROOT" "$disk"/{upper,work}
  # `volatile` skips every sync, which would flush the machine's whole disk. It leaves a marker that bars a remount.
  rm -rf "$disk/work/work"
  mount -t overlay -o "lowerdir=$LAYERS,upperdir=$disk/upper,workdir=$disk/work,volatile" overlay "$ROOT"
  # /var is a file system of its own, because container runtimes cannot put overlays on an overlay.
  [ -e "$disk/provisioned" ] || cp -aT "$ROOT/var" "$disk/var"
  mount --bind "$disk/var" "$ROOT/var"
}

mount_dev() {
  local name major minor
  mount -t tmpfs -o mode=755,nosuid tmpfs "$ROOT/dev"
  # The kubelet insists on a /dev/kmsg. This one is the null device.
  while read -r name major minor; do
    mknod -m 666 "$ROOT/dev/$name" c "$major" "$minor"
  done <<DEVICES
null 1 3
kmsg 1 3
zero 1 5
full 1 7
random 1 8
urandom 1 9
tty 5 0
DEVICES
  mkdir "$ROOT/dev/pts"
  mount -t devpts -o newinstance,gid=5,mode=620,ptmxmode=666 devpts "$ROOT/dev/pts"
  ln -s pts/ptmx "$ROOT/dev/ptmx"
}

# fake PATH TEXT: covers one of the kernel's files with a plain file that is this host's alone.
fake() {
  local file=$DIR/fakes/${1//\//_}
  [ -e "$ROOT$1" ] || return 0
  mkdir -p "$DIR/fakes"
  echo "$2" >"$file"
  mount --bind "$file" "$ROOT$1"
}

mount_proc() {
  local entry key
  mount -t proc -o nosuid,nodev,noexec proc "$ROOT/proc"
  for entry in sys sysrq-trigger irq bus fs; do
    [ ! -e "$ROOT/proc/$entry" ] || mount --bind -o ro "$ROOT/proc/$entry" "$ROOT/proc/$entry"
  done
  # These belong to the network namespace, so the host may have them.
  mount --bind "$ROOT/proc/sys/net" "$ROOT/proc/sys/net"
  mount -o remount,bind,rw "$ROOT/proc/sys/net"
  # The kubelet does not start unless it can set these.
  for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} kernel/keys/root_max{keys,bytes}; do
    [ ! -e "/proc/sys/$key" ] || fake "/proc/sys/$key" "$(<"/proc/sys/$key")"
  done
  fake /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
  # The machine's swap is not the host's to see or turn off.
  fake /proc/swaps "Filename Type Size Used Priority"
}

mount_sys() {
  mount -t sysfs -o ro,nosuid,nodev,noexec sysfs "$ROOT/sys"
  fake /sys/devices/virtual/dmi/id/product_uuid "$(sed -E 's/(.{8})(.{4})(.{4})(.{4})/\1-\2-\3-\4-/' "$ROOT/etc/machine-id")"
}

# The same hierarchies as the machine has. In this cgroup namespace each shows the host's own group as its root.
mount_cgroups() {
  local point type options controller
  mount -t tmpfs -o mode=755 tmpfs "$ROOT/sys/fs/cgroup"
  while read -r point type options; do
    mkdir -p "$ROOT$point"
    mount -t "$type" -o "$options" "$type" "$ROOT$point"
    [[ $point == *,* ]] || continue
    for controller in ${options//,/ }; do ln -s "${point##*/}" "$ROOT/sys/fs/cgroup/$controller"; done
  done <<<"$CGROUP_MOUNTS"
}

# A host may not tell the kernel to reboot, so it only ends. This leaves a sign for watch-reboot.sh first.
note_reboots() {
  # shellcheck disable=SC2016 # systemd gives the argument.
  printf '%s\n' '#!/bin/sh' '[ "$1" != reboot ] || touch /.rebooting' |
    install -D /dev/stdin "$ROOT/usr/lib/systemd/system-shutdown/lab-reboot"
}

become_systemd() {
  cd "$ROOT"
  pivot_root . mnt
  cd /
  hash -r
  PATH=/usr/sbin:/usr/bin
  umount --lazy /mnt
  mount --make-rshared /
  exec setpriv --bounding-set "$BOUNDS" --inh-caps -all env -i container=muster-lab /lib/systemd/systemd
}

record_pid
plug_in
mount_disk
mount_dev
[ -e "$disk/provisioned" ] || bash "${0%/*}/provision.sh"
touch "$disk/provisioned"
note_reboots
mount_proc
mount_sys
mount_cgroups
become_systemd
