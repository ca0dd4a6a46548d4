#!/bin/bash
# etcd's member API.
source ../../../survey/swarm/api.sh
source ../../shell/fail.sh

# has_quorum ADDRESS. Even "key not found" (error 100) takes a quorum.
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
    fail_fixable "cannot remove the etcd member $2: $(last_output 1)" "Bring back the members that are down"
}

# drop_leaving dead|all removes the members that the plan names. Any that is down by now goes first, to keep the quorum.
drop_leaving() {
  local id url dead=() live=() member
  read_members || return 0
  while read -r id url _; do
    [[ " ${PEERS[*]} " != *" $url "* ]] || continue
    [[ " ${LEAVING[*]-} " == *" $url "* ]] || fail "etcd has a member at $url that the survey could not see. Rerun pulumi up."
    if [[ $(probe "${url#*//}") == open ]]; then live+=("$id $url"); else dead+=("$id $url"); fi
  done <<<"$MEMBERS"
  [[ $1 == all ]] || live=()
  for member in ${dead[@]+"${dead[@]}"} ${live[@]+"${live[@]}"}; do drop_member "${member% *}" "${member#* }"; done
}
