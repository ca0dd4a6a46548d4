#!/usr/bin/env bash
# The module of an etcd that is older than the default Kubernetes takes.
set -euo pipefail
: "${OUT:?}" "${ETCD:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"
# shellcheck source=etcd-programs.sh
. "${0%/*}/etcd-programs.sh"

new_module etcd
add_etcd "$ETCD"
