#!/bin/bash
# Changes to the cluster, from a control plane.
source ../../../survey/kubernetes/node.sh
source ../../shell/etcd.sh

# A kubectl call that must succeed. It is tried again, since etcd pauses while its members change.
kubectl_retrying() {
  retry 30 quietly kube "$@" || fail "failed while $STEP: $(last_output 3)"$'\n'"Rerun pulumi up when the cluster's API is healthy."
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

create_roster() {
  kube -n kube-system get configmap muster-roster &>/dev/null && return
  printf '%s' "$1" >"$WORK/roster.json"
  kubectl_retrying create -f "$WORK/roster.json"
}

# snapshot_from_pod FILE. etcd's container can write only to its data folder.
snapshot_from_pod() {
  quietly etcd_control snapshot save "$ETCD_DATA/muster-snapshot.db" ||
    fail "cannot take a snapshot of etcd: $(last_output 2)"$'\n'"Check that /var/lib has room, then rerun."
  mv "$ETCD_DATA/muster-snapshot.db" "$1"
}

# SNAPSHOT is set before control planes join or leave. Only a stacked etcd's members change with them.
snapshot_if_asked() {
  if [[ -n $SNAPSHOT ]] && is_stacked; then keep_snapshot snapshot_from_pod; fi
}

# drop_node NAME ADDRESS HAS_ETCD
drop_node() {
  if [[ -n $3 ]] && is_stacked; then
    retry 60 try_to_drop_member "https://$2:2380" etcd_control ||
      fail_fixable "cannot remove the etcd member of $1: $(last_output 2)" "Bring the other control planes up"
  fi
  kubectl_retrying delete node "$1" --ignore-not-found --wait=false
  # Left alone, these would pass for the pods of a node that rejoins under this name.
  kubectl_retrying delete pods --all-namespaces --field-selector "spec.nodeName=$1" --force --grace-period 0 --wait=false
}

drop_stale_members() {
  local i
  snapshot_if_asked
  for i in "${!STALE[@]}"; do drop_node "${STALE_NAME[i]}" "${STALE_ADDRESS[i]}" "${STALE_HAS_ETCD[i]}"; done
}
