#!/bin/bash
# What `muster status` shows beyond the survey: DaemonSets, their pods and etcd's health. Changes nothing.
source ./node.sh

STEP="reading the cluster's DaemonSets"
kube get daemonsets --all-namespaces -o json | fact daemon-sets
kube get pods --all-namespaces --selector pod-template-generation -o json | fact pods
if [[ -f /etc/kubernetes/manifests/etcd.yaml ]]; then
  # It exits with an error if one member is down, and still reports on all.
  { etcd_control endpoint health --cluster 2>&1 || true; } | fact etcd
fi
