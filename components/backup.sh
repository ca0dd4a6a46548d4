#!/bin/bash
# Reports an archive of etcd's data and of the keys that a cluster cannot be rebuilt without.
source ./shell/roster.sh

lock
[[ -f /etc/kubernetes/manifests/etcd.yaml ]] || fail "its etcd runs outside kubeadm. Back that up with etcdctl."
step "taking a snapshot of etcd"
folder=/var/lib/muster-backup
rm -rf "$folder"
install -d -m 700 "$folder"
save_snapshot "$folder/etcd.db"
tar -czf - -C "$folder" etcd.db -C /etc/kubernetes pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} pki/sa.{pub,key} | base64 -w0 |
  fact archive
rm -rf "$folder"
