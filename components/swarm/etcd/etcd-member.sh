#!/bin/bash
# Runs this host's etcd member. It founds the cluster, joins it through the member API, or restarts with its own data.
source ../shell/container.sh
source ../shell/members.sh

# start_member new|existing INITIAL_CLUSTER
start_member() {
  mkdir -p "$STATE/etcd"
  chmod 700 "$STATE/etcd"
  echo "$MEMBER" >"$STATE/member"
  FIRST_OPTIONS=(--env "ETCD_NAME=$MEMBER" --env "ETCD_INITIAL_CLUSTER_STATE=$1" --env "ETCD_INITIAL_CLUSTER=$2")
  start_container
}

await_quorum() {
  await_container 60 serves && return 0
  fail_fixable "its etcd member has found no quorum in 60 s. Check that the members are up and reach each other on TCP port ${PEER_URL##*:}"
}

serves() {
  has_quorum "$ADDRESS" && return 0
  [[ $(ask etcd "$ADDRESS/v2/members" --max-time 1 -o /dev/null -w '%{http_code}' 2>&1) == 404 ]] || return 1
  fail "the etcd in $IMAGE has no v2 API, and Swarm speaks no other. Set swarm.etcd.image to etcd 3.5 or older."
}

# With no quorum beforehand, the other members may not have been restarted yet, so this one must not wait for them.
restart_member() {
  local had_quorum=
  # While no member answers, the plan cannot know its name.
  [[ ! -s $STATE/member ]] || MEMBER=$(<"$STATE/member")
  if find_quorum || ((${#PEERS[@]} == 1)); then had_quorum=yes; fi
  is_current || start_member existing "$MEMBER=$PEER_URL"
  [[ ! $had_quorum ]] || await_quorum
}

is_added() {
  read_members && [[ $(member_at "$PEER_URL") ]] && return 0
  quietly ask etcd "$VIA/v2/members" -H 'Content-Type: application/json' -d "{\"peerURLs\":[\"$PEER_URL\"]}"
  return 1
}

# An added member counts towards the quorum before it has started, so all that could stop it is checked first.
check_peers() {
  local url
  while read -r _ url _; do
    [[ $url == "$PEER_URL" || $(probe "${url#*//}") == open ]] ||
      fail "it cannot reach the etcd member at ${url#*//}. Bring that member back, or open the port in the firewall; then rerun pulumi up."
  done <<<"$MEMBERS"
}

join_cluster() {
  local id name
  remove_container "$CONTAINER"
  rm -rf "$STATE/etcd"
  retry 30 read_members || fail_fixable "no etcd member answers at ${ETCD[*]}, so it cannot join them. Bring them back"
  read -r id _ name <<<"$(member_at "$PEER_URL")"
  # A member that has lost its data cannot come back under its old ID.
  [[ ! $name ]] || drop_member "$id" "$PEER_URL"
  drop_leaving dead
  retry 30 read_members
  check_peers
  step "joining etcd"
  retry 60 is_added || fail_fixable "etcd does not take it as a member: $(last_output 1)" "Bring back the members that are down"
  start_member existing "$(awk -v url="$PEER_URL" -v own="$MEMBER" '{ print ($2 == url ? own : $3) "=" $2 }' <<<"$MEMBERS" | paste -sd,)"
  await_quorum
}

# The host was removed from the list while it was off, so it kept the data of a member that no longer exists.
was_dropped() {
  find_quorum && read_members && [[ ! $(member_at "$PEER_URL") ]]
}

lock
need_image
if has_etcd_data && ! was_dropped; then
  restart_member
elif [[ $FOUNDER ]]; then
  start_member new "$MEMBER=$PEER_URL"
  await_quorum
else
  join_cluster
fi
