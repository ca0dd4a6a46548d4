#!/usr/bin/env bash
# The module of containerd. It does not compile with the CRI types of a newer Kubernetes, so it shares none.
set -euo pipefail
: "${OUT:?}" "${CONTAINERD:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

module=github.com/containerd/containerd/v2
new_module containerd "$module@v$CONTAINERD"
for name in containerd containerd-shim-runc-v2 ctr; do
  TAGS=no_btrfs,no_devmapper,no_zfs program "$name" "$module/cmd/$name" "-X $module/version.Version=v$CONTAINERD"
done
