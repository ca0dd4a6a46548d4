#!/bin/bash
# Changes to the members of the separate etcd, asked of those at ENDPOINTS.
source ../kubernetes/shell/mark.sh
source ../shell/keep-snapshot.sh
source ../../survey/etcd/member.sh
: "${ENDPOINTS?}"

# id_of PEER_URL, in the listing that was asked for last.
id_of() {
  awk -F ', ' -v peer="$1" '$4 == peer { print $1 }' "$WORK/output"
}

try_to_drop() {
  local id
  quietly ask_etcd "$ENDPOINTS" member list || return 1
  id=$(id_of "$1")
  [[ -z $id ]] || quietly ask_etcd "$ENDPOINTS" member remove "$id"
}

# drop_members PEER_URL..., one at a time. etcd itself refuses to lose its quorum.
drop_members() {
  local peer
  for peer in "$@"; do
    retry 60 try_to_drop "$peer" ||
      fail "cannot remove the etcd member at $peer: $(last_output 1)"$'\n'"Bring the other members up, then rerun pulumi up."
  done
}

save_snapshot() {
  quietly ask_etcd "${ENDPOINTS%%,*}" snapshot save "$1" ||
    fail "cannot take a snapshot of etcd at ${ENDPOINTS%%,*}: $(last_output 1)"$'\n'"Let this host reach that port, then rerun pulumi up."
}
