#!/usr/bin/env bash
# Makes the image layers that come from Debian.
set -euo pipefail
: "${OUT:?}" "${DEBIAN:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"
root=$DEBIAN/preloaded

# from_root LAYER PATH...: copies files of a host, following links, to the same paths.
from_root() {
  chroot "$root" tar --create --dereference --absolute-names "${@:2}" | tar --extract -C "$1"
}

libraries_of() {
  chroot "$root" ldd "$@" | awk '/^\t/ { for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' | sort -u
}

make_busybox() {
  local applet
  add busybox "$DEBIAN/extras/bin/busybox" /bin/busybox
  for applet in $(busybox/bin/busybox --list); do
    [ "$applet" = busybox ] || ln -s busybox "busybox/bin/$applet"
  done
  install -d -m 1777 busybox/tmp
}

# conda-forge's programs are linked against glibc.
make_libc() {
  local files
  mkdir libc
  mapfile -t files < <(libraries_of /bin/true)
  from_root libc "${files[@]}" "/lib/$(uname -m)-linux-gnu/"lib{pthread.so.0,dl.so.2,resolv.so.2,rt.so.1}
}

# The hosts' own iptables, so that pods and hosts write to the same backend.
make_iptables() {
  local programs=(/usr/sbin/{xtables-nft-multi,conntrack,nft,ipset}) extensions files name
  mkdir iptables
  mapfile -t extensions < <(chroot "$root" sh -c 'ls /usr/lib/*/xtables/*.so')
  mapfile -t files < <(libraries_of "${programs[@]}" "${extensions[@]}")
  from_root iptables "${programs[@]}" "${extensions[@]}" "${files[@]}" /etc/protocols
  for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "iptables/usr/sbin/$name"; done
}

make_busybox
make_libc
make_iptables
add web "${0%/*}/web-server.sh" /web-server
seal busybox libc iptables web
