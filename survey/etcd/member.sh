#!/bin/bash
# Where a host of the separate etcd keeps its files, and how it asks the members. Changes nothing.
source ../kubernetes/node.sh

STATE=/var/lib/muster/etcd
# Not /var/lib/etcd, which a "kubeadm reset" on the same host may empty.
ETCD_DATA=/var/lib/muster-etcd
# A key under this says that the plan asked for that host's data to be deleted.
# shellcheck disable=SC2034 # For the scripts that source this.
REMOVED=/muster/removed

# ask_etcd ENDPOINTS ARGUMENT...
ask_etcd() {
  direct "$STATE/bin/etcdctl" --endpoints "$1" --cacert "$STATE/pki/ca.crt" --cert "$STATE/pki/member.crt" \
    --key "$STATE/pki/member.key" "${@:2}"
}
