#!/bin/bash
# Checks that the members at ENDPOINTS are healthy, and then removes those in LEAVING.
source ./members.sh

etcdctl_retrying() {
  retry 60 quietly ask_etcd "$ENDPOINTS" "$@" || fail_fixable "cannot write to etcd: $(last_output 1). Bring its members up"
}

lock
step "asking etcd's members"
retry 60 quietly ask_etcd "$ENDPOINTS" endpoint health ||
  fail_fixable "$(grep 'is unhealthy' "$WORK/output" || last_output 2)" "See \"journalctl -u muster-etcd\" on that host"
((${#LEAVING[@]} == 0)) || keep_snapshot save_snapshot
drop_members "${LEAVING[@]}"
for name in "${STAYING[@]}"; do etcdctl_retrying del "$REMOVED/$name"; done
for name in "${WIPED[@]}"; do etcdctl_retrying put "$REMOVED/$name" yes; done
