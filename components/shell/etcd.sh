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
