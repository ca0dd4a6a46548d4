#!/bin/bash
# Reports an archive of etcd's data and of the keys that a cluster cannot be rebuilt without.
source ../shell/snapshot.sh

lock
use_site_proxy
step "taking a snapshot of etcd"
folder=/var/lib/muster-backup
rm -rf "$folder"
install -d -m 700 "$folder"
snapshot "$folder/etcd.db"
keys=(pki/{ca,front-proxy-ca}.{crt,key} pki/sa.{pub,key})
if is_stacked; then keys+=(pki/etcd/ca.{crt,key}); fi
tar -czf - -C "$folder" etcd.db -C /etc/kubernetes "${keys[@]}" | base64 -w0 | fact archive
rm -rf "$folder"
