#!/bin/bash
# Changes to the cluster, from a control plane.
source ../../survey/node.sh

# A kubectl call that must succeed. It is tried again, since etcd pauses while its members change.
surely() {
  retry 30 quietly kube "$@" || fail "failed while $STEP: $(said 3)"$'\n'"Rerun pulumi up when the cluster's API is well."
}

# record FIELD..., each a piece of JSON such as "key":"value" or "key":null.
record() {
  local IFS=,
  # In batches, since one argument is limited to 128 KiB.
  while (($# > 0)); do
    surely -n kube-system patch configmap muster-roster --type merge --patch "{\"data\":{${*:1:100}}}"
    shift $(($# < 100 ? $# : 100))
  done
}

# create_roster JSON
create_roster() {
  kube -n kube-system get configmap muster-roster &>/dev/null && return
  printf '%s' "$1" >"$WORK/roster.json"
  surely create -f "$WORK/roster.json"
}

# save_snapshot FILE. etcd's container can write only to its data folder.
save_snapshot() {
  quietly etcd_control snapshot save /var/lib/etcd/muster-snapshot.db ||
    fail "cannot take a snapshot of etcd: $(said 2)"$'\n'"Check that /var/lib has room, then rerun."
  mv /var/lib/etcd/muster-snapshot.db "$1"
}

# Before an upgrade or a change of members. The newest three are kept. An etcd outside kubeadm is its owner's care.
keep_snapshot() {
  [[ -f /etc/kubernetes/manifests/etcd.yaml ]] || return 0
  step "taking a snapshot of etcd"
  install -d -m 700 "$STATE/snapshots"
  save_snapshot "$STATE/snapshots/$(date -u +%Y%m%dT%H%M%SZ).db"
  printf '%s\n' "$STATE"/snapshots/*.db | head -n -3 | xargs -r rm
}

# Removes the member whose peer address is exactly this one, if there is one. etcd itself refuses to lose its quorum.
try_to_drop_etcd_member() {
  local id
  quietly etcd_control member list || return 1
  id=$(awk -F ', ' -v peer="https://$1:2380" '$4 == peer { print $1 }' "$WORK/said")
  [[ -z $id ]] || quietly etcd_control member remove "$id"
}

# drop_node NAME ADDRESS etcd|-
drop_node() {
  if [[ $3 == etcd ]]; then
    retry 60 try_to_drop_etcd_member "$2" ||
      fail "cannot remove the etcd member of $1: $(said 2)"$'\n'"Bring the other control planes up, then rerun pulumi up."
  fi
  surely delete node "$1" --ignore-not-found --wait=false
  # Left alone, these would pass for the pods of a node that rejoins under this name.
  surely delete pods --all-namespaces --field-selector "spec.nodeName=$1" --force --grace-period 0 --wait=false
}

# drop_nodes LINE..., each with the arguments of drop_node.
drop_nodes() {
  local line name address etcd
  for line in "$@"; do
    read -r name address etcd <<<"$line"
    drop_node "$name" "$address" "$etcd"
  done
}
