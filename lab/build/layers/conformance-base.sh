#!/usr/bin/env bash
# Makes two stand-ins for what the conformance suite's images take from Alpine and BusyBox:
#   tools  a Debian with the programs that the tests call, and nginx
#   shell  a /bin/sh to lay over Debian's BusyBox
set -euo pipefail
: "${OUT:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

mmdebstrap --mode=root --variant=essential \
  --include=bash-static,bind9-dnsutils,busybox,curl,iproute2,netcat-openbsd,nginx-light,passwd,socat \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='APT::Sandbox::User "root"' bookworm tools
rm -r tools/dev/* tools/etc/{hostname,resolv.conf}
ln -sf bash tools/bin/sh
for applet in $(chroot tools busybox --list); do
  chroot tools sh -c "type -P '$applet'" >/dev/null || ln -s /bin/busybox "tools/usr/bin/$applet"
done
chroot tools groupadd --gid 50000 group-defined-in-image
chroot tools useradd --uid 1000 --groups group-defined-in-image user-defined-in-image
# nginx would start a worker for each processor of the machine, in every pod.
sed -i 's/^worker_processes .*/worker_processes 1;/' tools/etc/nginx/nginx.conf
sed -i 's#/var/www/html#/usr/share/nginx/html#' tools/etc/nginx/sites-available/default

add shell tools/bin/bash-static /bin/bash
add shell "${0%/*}/../stand-ins/busybox-sh.sh" /bin/sh
seal tools shell
