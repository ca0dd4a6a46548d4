#!/bin/bash
# Joins a host under its listed name and address. The plan runs this only on a host that is not in the cluster.
source ../shell/kubeadm.sh

# Any answer will do, since this tests only the network.
reaches_api() {
  quietly direct curl --silent --show-error --insecure --max-time 5 --output /dev/null "https://$ENDPOINT/healthz"
}

# An API server that takes the connection is only busy, and kubeadm retries.
api_port_is_open() {
  local server
  for server in "${API_SERVERS[@]}"; do
    [[ $(probe "$server" 5) != open ]] || return 0
  done
  return 1
}

# Sets JOINED. It is not called as a condition, where bash would stop checking the steps in it.
try_to_join() {
  begin_joining
  step "running kubeadm join"
  printf '%s' "$DISCOVERY" >"$DISCOVERY_PATH"
  if run_kubeadm join; then JOINED=yes; else JOINED=; fi
  rm -f "$DISCOVERY_PATH"
}

lock
# kubeadm would take five minutes to fail.
servers=$(printf ' or %s' "${API_SERVERS[@]}")
retry 20 reaches_api || api_port_is_open ||
  fail_fixable "cannot reach the API at ${servers# or }. Open that port from this host in any firewall"
try_to_join
# A busy API server fails a join now and then. A failed preflight would only fail again, and a control plane's second
# try needs its etcd member dropped first.
tries=1 end=0
while [[ -z $JOINED && $ROLE == worker ]] && ! grep -q '\[ERROR' "$WORK/output"; do
  # A try that failed late has left a Ready Node, which holds the name until it turns NotReady.
  if ((end == 0)) && grep -q 'already exists in the cluster' "$WORK/output"; then end=$((SECONDS + 90)); fi
  ((tries < 3 || SECONDS < end)) || break
  sleep $((tries == 1 ? 2 : 15))
  tries=$((tries + 1))
  try_to_join
done
[[ -n $JOINED ]] || kubeadm_failed join
write_mark "done"
