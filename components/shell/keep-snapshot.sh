#!/bin/bash
source ../../ssh/common.sh

# keep_snapshot COMMAND..., which saves one to the file that is added as its last argument. The newest three are kept.
keep_snapshot() {
  step "taking a snapshot of etcd"
  install -d -m 700 "${STATE:?}/snapshots"
  "$@" "$STATE/snapshots/$(date -u +%Y%m%dT%H%M%SZ).db"
  printf '%s\n' "$STATE"/snapshots/*.db | head -n -3 | xargs -r rm
}
