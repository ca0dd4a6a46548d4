#!/bin/bash
# Snapshots of a cluster's etcd, wherever it runs, from a control plane.
source ./roster.sh
source ../../shell/download.sh

# An etcd outside kubeadm is reached with the API server's own flags.
snapshot_from_outside() {
  local pair value server tls=()
  stage etcd
  for pair in cacert:cafile cert:certfile key:keyfile; do
    value=$(api_server_flag "etcd-${pair#*:}")
    [[ -z $value ]] || tls+=("--${pair%:*}" "$value")
  done
  for server in $(etcd_servers); do
    if quietly direct "$STAGED"/etcd-*/etcdctl --endpoints "$server" "${tls[@]}" endpoint health &&
      quietly direct "$STAGED"/etcd-*/etcdctl --endpoints "$server" "${tls[@]}" snapshot save "$1"; then return; fi
  done
  fail "cannot take a snapshot of etcd: $(last_output 2)"$'\n'"Check that etcd is healthy and /var/lib has room, then rerun."
}

snapshot() {
  if is_stacked; then snapshot_from_pod "$1"; else snapshot_from_outside "$1"; fi
}
