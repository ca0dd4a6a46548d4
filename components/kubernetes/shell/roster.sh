#!/bin/bash
# Changes to the cluster, from a control plane.
source ../../../survey/kubernetes/node.sh
source ../../shell/keep-snapshot.sh

# A kubectl call that must succeed. It is tried again, since etcd pauses while its members change.
kubectl_retrying() {
  retry 30 quietly kube "$@" || fail "failed while $STEP: $(last_output 3)"$'\n'"Rerun pulumi up when the cluster's API is well."
}

# record FIELD..., each a piece of JSON such as "key":"value" or "key":null.
record() {
  local IFS=,
  # In batches, since one argument is limited to 128 KiB.
  while (($# > 0)); do
    kubectl_retrying -n kube-system patch configmap muster-roster --type merge --patch "{\"data\":{${*:1:100}}}"
    shift $(($# < 100 ? $# : 100))
  done
}

# create_roster JSON
create_roster() {
  kube -n kube-system get configmap muster-roster &>/dev/null && return
  printf '%s' "$1" >"$WORK/roster.json"
  kubectl_retrying create -f "$WORK/roster.json"
}

# snapshot_from_pod FILE. etcd's container can write only to its data folder.
snapshot_from_pod() {
  quietly etcd_control snapshot save /var/lib/etcd/muster-snapshot.db ||
    fail "cannot take a snapshot of etcd: $(last_output 2)"$'\n'"Check that /var/lib has room, then rerun."
  mv /var/lib/etcd/muster-snapshot.db "$1"
}

# Only a stacked etcd's members change with the control planes.
before_control_planes_change() {
  if is_stacked; then keep_snapshot snapshot_from_pod; fi
}

# Removes the member whose peer address is exactly this one, if there is one. etcd itself refuses to lose its quorum.
try_to_drop_etcd_member() {
  local id
  quietly etcd_control member list || return 1
  id=$(awk -F ', ' -v peer="https://$1:2380" '$4 == peer { print $1 }' "$WORK/output")
  [[ -z $id ]] || quietly etcd_control member remove "$id"
}

# drop_node NAME ADDRESS etcd|-
drop_node() {
  if [[ $3 == etcd ]] && is_stacked; then
    retry 60 try_to_drop_etcd_member "$2" ||
      fail "cannot remove the etcd member of $1: $(last_output 2)"$'\n'"Bring the other control planes up, then rerun pulumi up."
  fi
  kubectl_retrying delete node "$1" --ignore-not-found --wait=false
  # Left alone, these would pass for the pods of a node that rejoins under this name.
  kubectl_retrying delete pods --all-namespaces --field-selector "spec.nodeName=$1" --force --grace-period 0 --wait=false
}

# drop_nodes LINE..., each with the arguments of drop_node.
drop_nodes() {
  local line name address etcd
  for line in "$@"; do
    read -r name address etcd <<<"$line"
    drop_node "$name" "$address" "$etcd"
  done
}
