# shellcheck shell=bash
# Sourced by the steps whose module has etcd.

# add_etcd VERSION
add_etcd() {
  local part
  for part in server etcdctl etcdutl; do go mod edit -require "go.etcd.io/etcd/$part/v3@v$1"; done
  program etcd go.etcd.io/etcd/server/v3
  program etcdctl go.etcd.io/etcd/etcdctl/v3
  program etcdutl go.etcd.io/etcd/etcdutl/v3
}
