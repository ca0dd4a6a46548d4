#!/bin/bash
# Changes to the members of the separate etcd, asked of those at ENDPOINTS.
source ../kubernetes/shell/mark.sh
source ../shell/etcd.sh
source ../../survey/etcd/member.sh

# drop_members PEER_URL..., one at a time.
drop_members() {
  local peer
  for peer in "$@"; do
    retry 60 try_to_drop_member "$peer" ask_etcd "$ENDPOINTS" ||
      fail "cannot remove the etcd member at $peer: $(last_output 1)"$'\n'"Bring the other members up, then rerun pulumi up."
  done
}

save_snapshot() {
  quietly ask_etcd "${ENDPOINTS%%,*}" snapshot save "$1" ||
    fail "cannot take a snapshot of etcd at ${ENDPOINTS%%,*}: $(last_output 1)"$'\n'"Let this host reach that port, then rerun pulumi up."
}
