#!/bin/bash
# Changes to what the Swarm's etcd remembers for Muster.
source members.sh

need_quorum() {
  retry "$TIMEOUT" find_quorum || fail "etcd has no quorum at ${ETCD[*]}. Bring its members back, then rerun pulumi up."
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
    fail "cannot write the roster to etcd: $(last_output 1)"$'\n'"Fix etcd, then rerun pulumi up."
}
