#!/usr/bin/env bash
# Makes the layer "runtime": a Debian with what upstream's images/runtime adds to Ubuntu. The agent compiles its datapath with that clang.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=../layers/layer.sh
. "${0%/*}/../layers/layer.sh"

# Unpacked, not installed: clang's package would bring a whole toolchain, which an emulated host takes minutes to pull.
# shellcheck disable=SC2016 # mmdebstrap's shell expands this.
mmdebstrap --mode=root --variant=essential --include=bpftool,iproute2,ipset,iptables,kmod,libclang-cpp19,mount \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='APT::Sandbox::User "root"' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download clang-19' trixie runtime
dpkg-deb --fsys-tarfile clang-19_*.deb | tar --extract -C runtime ./usr/lib/llvm-19/bin/clang
ln -s ../lib/llvm-19/bin/clang runtime/usr/bin/clang
rm -r runtime/dev/* runtime/etc/{hostname,resolv.conf}
seal runtime
