#!/bin/bash
# Restarts a member of the separate etcd on the next version. All members must be healthy before and after, since the
# next one restarts as soon as this ends.
source ./members.sh
source ../shell/services.sh

lock
need_our_mark
retry 30 quietly ask_etcd "$ENDPOINTS" endpoint health ||
  fail_fixable "its etcd is not upgraded while a member is down: $(last_output 1). Bring that one up"
keep_snapshot save_snapshot
use_site_proxy
install_programs
step "restarting its etcd member"
run_service muster-etcd restart
retry 120 quietly ask_etcd "$ENDPOINTS" endpoint health || service_failed muster-etcd
if [[ $STAGED == */3.6.* ]]; then have_etcd_checkpoint "$ADDRESS" "$STATE"/pki/{ca.crt,member.{crt,key}} 10000; fi
