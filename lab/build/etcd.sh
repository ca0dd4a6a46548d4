#!/usr/bin/env bash
# Builds etcd and etcdctl.
set -euo pipefail
: "${OUT:?}" "${ETCD:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

go mod init lab/etcd
go get -tool "go.etcd.io/etcd/server/v3@v$ETCD" "go.etcd.io/etcd/etcdctl/v3@v$ETCD"
build etcd go.etcd.io/etcd/server/v3
build etcdctl go.etcd.io/etcd/etcdctl/v3
