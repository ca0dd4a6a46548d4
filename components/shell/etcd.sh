#!/bin/bash
# What a stacked and a separate etcd have in common.
source ./fail.sh

# keep_snapshot COMMAND... runs COMMAND with the path of a new snapshot, and keeps the newest three.
keep_snapshot() {
  step "taking a snapshot of etcd"
  install -d -m 700 "${STATE:?}/snapshots"
  "$@" "$STATE/snapshots/$(date -u +%Y%m%dT%H%M%SZ).db"
  printf '%s\n' "$STATE"/snapshots/*.db | head -n -3 | xargs -r rm
}

# try_to_drop_member PEER_URL ETCDCTL... removes the member with that URL, if any. etcd itself refuses to lose its quorum.
try_to_drop_member() {
  local id
  quietly "${@:2}" member list || return 1
  id=$(awk -F ', ' -v peer="$1" '$4 == peer { print $1 }' "$WORK/output")
  [[ -z $id ]] || quietly "${@:2}" member remove "$id"
}

# have_etcd_checkpoint ADDRESS CA CERTIFICATE KEY COUNT makes every member write its own snapshot, which it does after
# COUNT entries and on no command. docs/etcd.md says why 3.6 needs one. Each entry deletes a key that does not exist.
have_etcd_checkpoint() {
  step "having etcd write a checkpoint"
  retry 60 quietly add_empty_entries "$@" ||
    fail_fixable "cannot have etcd write a checkpoint: $(last_output 1)" "Bring all its members up"
}

add_empty_entries() {
  local lanes=16
  seq "$lanes" | direct xargs -P "$lanes" -I LANE curl --silent --show-error --fail --fail-early --max-time 30 \
    --cacert "$2" --cert "$3" --key "$4" --data "{\"key\": \"$(printf /muster/nothing | base64)\"}" \
    "https://$1:2379/v3/kv/deleterange?[0-$(($5 / lanes))]" >/dev/null
}
