#!/bin/bash
# What `muster status` shows beyond the survey: workloads, the system's pods and etcd's health. Changes nothing.
source ./node.sh

STEP="reading the cluster's workloads"
kube get daemonsets --all-namespaces -o json | fact daemon-sets
kube get pods --all-namespaces --selector pod-template-generation -o json | fact pods
kube get deployments,statefulsets,jobs --all-namespaces -o json | fact controllers
kube -n kube-system get pods -o json | fact system-pods
if is_stacked; then
  # It exits with an error if one member is down, and still reports on all.
  etcd_control endpoint health --cluster 2>&1 || true
else
  for server in $(etcd_servers); do
    tls=()
    [[ $server != https:* ]] ||
      tls=(--cacert "$(api_server_flag etcd-cafile)" --cert "$(api_server_flag etcd-certfile)" --key "$(api_server_flag etcd-keyfile)")
    if direct curl --silent --fail --max-time 5 "${tls[@]}" --url "$server/health" >/dev/null; then
      echo "$server is healthy"
    else
      echo "$server is unhealthy"
    fi
  done
fi | fact etcd
