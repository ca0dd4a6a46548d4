#!/bin/bash
# Reports on a host with the role etcd and, if its member answers, on all members. Changes nothing.
source ../host/probe-host.sh
source ./member.sh

list_members() {
  ask_etcd "https://$ADDRESS:2379" member list >"$WORK/members" 2>/dev/null
}

STEP="being surveyed"
await_other_runs
probe_host
# An election, or a boot, takes a moment.
if [[ $(mark join) == "done" ]] && systemctl is-active --quiet muster-etcd && retry 15 list_members; then
  fact members <"$WORK/members"
  { ask_etcd "https://$ADDRESS:2379" endpoint health --cluster 2>&1 || true; } | fact health
  # The version that runs. After an interrupted upgrade, the program on disk is newer.
  direct curl --silent --max-time 5 --retry 2 --cacert "$STATE/pki/ca.crt" --cert "$STATE/pki/member.crt" \
    --key "$STATE/pki/member.key" "https://$ADDRESS:2379/version" | fact etcd-version || true
  fact ca <"$STATE/pki/ca.crt"
  fact ca-key <"$STATE/pki/ca.key"
fi
date +%s | fact time
