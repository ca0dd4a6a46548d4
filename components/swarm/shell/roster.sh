#!/bin/bash
# Writes Muster's keys in the Swarm's etcd.
source members.sh

need_quorum() {
  retry "$TIMEOUT" find_quorum || fail_fixable "etcd has no quorum at ${ETCD[*]}. Bring its members back"
}

try_to_store() {
  if [[ $2 ]]; then
    quietly ask etcd "$VIA/v2/keys$1" --fail -X PUT --data-urlencode "value=$2" && return
  else
    quietly ask etcd "$VIA/v2/keys$1" -X DELETE && grep -qE '"action":"delete"|"errorCode":100' "$WORK/output" && return
  fi
  find_quorum && false
}

# store KEY VALUE. An empty value deletes the key.
store() {
  retry 20 try_to_store "$1" "$2" ||
    fail_fixable "cannot write the roster to etcd: $(last_output 1)" "Fix etcd"
}
