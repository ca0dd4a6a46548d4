#!/bin/bash
# Checks that the members at ENDPOINTS are healthy, and then removes those whose peer URLs are in LEAVING.
source ./members.sh

lock
step "asking etcd's members"
retry 60 quietly ask_etcd "$ENDPOINTS" endpoint health ||
  fail "$(grep 'is unhealthy' "$WORK/said" || said 2)"$'\n'"See \"journalctl -u muster-etcd\" on that host, then rerun pulumi up."
((${#LEAVING[@]} == 0)) || keep_snapshot save_snapshot
drop_members "${LEAVING[@]}"
