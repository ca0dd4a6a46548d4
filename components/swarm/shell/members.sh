#!/bin/bash
# etcd's member API. ETCD holds the addresses at which the cluster may answer, and PEERS the listed members' peer URLs.
source ../../../survey/swarm/api.sh

# has_quorum ADDRESS. A key that is absent still needs a quorum to say so.
has_quorum() {
  [[ $(ask etcd "$1/v2/keys/muster/quorum?quorum=true" --max-time 3 2>&1) == *'"errorCode":100'* ]]
}

# Sets VIA to a member that has a quorum.
find_quorum() {
  for VIA in "${ETCD[@]}"; do
    ! has_quorum "$VIA" || return 0
  done
  return 1
}

# Sets VIA to a member that answers, and MEMBERS to its list: lines of ID, PEER_URL and, once it has started, NAME.
read_members() {
  local pattern='"id":"([0-9a-f]+)","name":"([^"]*)","peerURLs":\["([^"]+)"'
  for VIA in "${ETCD[@]}"; do
    MEMBERS=$(ask etcd "$VIA/v2/members" 2>/dev/null | grep -oE "$pattern" | sed -E "s/$pattern/\\1 \\3 \\2/") && return 0
  done
  return 1
}

# member_at PEER_URL prints its line of MEMBERS.
member_at() {
  awk -v url="$1" '$2 == url' <<<"$MEMBERS"
}

is_gone() {
  find_quorum && [[ $(ask etcd "$VIA/v2/members" 2>&1) != *"\"$1\""* ]] && return 0
  quietly ask etcd "$VIA/v2/members/$1" -X DELETE
  return 1
}

# drop_member ID PEER_URL. etcd itself refuses a removal that would cost its quorum.
drop_member() {
  step "removing the etcd member $2"
  retry 45 is_gone "$1" ||
    fail "etcd does not let the member $2 go: $(last_output 1)"$'\n'"Bring back the members that are down, then rerun pulumi up."
}

# drop_unlisted dead|all. The dead go first, one at a time, so that no step costs the quorum.
drop_unlisted() {
  local id url dead=() live=() member
  read_members || return 0
  while read -r id url _; do
    [[ " ${PEERS[*]} " != *" $url "* ]] || continue
    if [[ $(probe "${url#*//}") == open ]]; then live+=("$id $url"); else dead+=("$id $url"); fi
  done <<<"$MEMBERS"
  [[ $1 == all ]] || live=()
  for member in ${dead[@]+"${dead[@]}"} ${live[@]+"${live[@]}"}; do drop_member "${member% *}" "${member#* }"; done
}
