#!/bin/bash
# Waits until every manager lists every wanted engine as Healthy, pulls the images, and records the healthy hosts.
source ../shell/container.sh
source ../shell/roster.sh
: "${MANAGERS:?}"
PULLS_AT_ONCE=8

# Writes lines of ADDRESS STATUS, one for each node of each manager. Fails unless all of them answer and have a primary.
read_managers() {
  local manager info replicas=() named=
  : >"$WORK/listed"
  for manager in "${MANAGERS[@]}"; do
    info=$(ask manager "$manager/v1.24/info" --fail 2>/dev/null) || return 1
    if [[ $info != *'["Role","primary"]'* ]]; then
      named+=$(grep -oE '\["Primary","[0-9][^"]*"' <<<"$info") || return 1
      replicas+=("$manager")
    fi
    { grep -oE '\[" [^ ][^"]*","[^"]*"\]|\["  [^"]* Status","[^"]*"\]' <<<"$info" || true; } | cut -d'"' -f4 | paste -d' ' - - >>"$WORK/listed"
  done
  # A primary that restarts is a replica, and is still named until its old claim expires.
  for manager in ${replicas[@]+"${replicas[@]}"}; do
    [[ $named != *"\"$manager\""* ]] || return 1
  done
}

# A manager takes minutes to notice a loss, so the engine must also be registered and its port open.
is_healthy() {
  [[ $(grep -cxF "$1 Healthy" "$WORK/listed") == "${#MANAGERS[@]}" ]] && grep -qF "\"value\":\"$1\"" "$WORK/registered" &&
    [[ $(probe "$1") == open ]]
}

# A manager retries a Pending engine ever more slowly, and one with a new ID never. Deleting its key in etcd makes the
# manager forget it, and the next heartbeat brings it back as new.
force_rejoin() {
  grep -F "$1 " "$WORK/listed" | grep -vxF "$1 Healthy" | cut -d' ' -f1 | grep -qxF "$1" || return 0
  quietly ask etcd "$VIA/v2/keys$NODES_KEY/$1" -X DELETE || true
}

# Narrows WAITING to the hosts that are not healthy yet.
call_roll() {
  local index still=() rejoining=
  read_managers || return 1
  ask etcd "$VIA/v2/keys$NODES_KEY" >"$WORK/registered" 2>&1 || find_quorum || return 1
  if ((SECONDS >= NEXT_REJOIN)); then rejoining=yes NEXT_REJOIN=$((SECONDS + 20)); fi
  for index in "${WAITING[@]}"; do
    [[ ${HOSTS_ENGINE[index]} ]] || continue
    ! is_healthy "${HOSTS_ENGINE[index]}" || continue
    still+=("$index")
    [[ ! $rejoining ]] || force_rejoin "${HOSTS_ENGINE[index]}"
  done
  WAITING=(${still[@]+"${still[@]}"})
  ((${#WAITING[@]} == 0))
}

# Straight to the engine: a pull through the manager reaches every engine, and does not say which of them failed.
pull() {
  local index=$1 image tls=()
  [[ ! -f $CERTS/manager/cert.pem ]] || tls=(--tlsverify)
  for image in ${HOSTS_PULLS[index]}; do
    DOCKER_CERT_PATH=$CERTS/manager obtain_for_docker "$image" \
      docker_with_logins -H "tcp://${HOSTS_ENGINE[index]}" ${tls[@]+"${tls[@]}"} >"$WORK/pull-$index" 2>&1 ||
      echo "$image: $(tail -n 1 "$WORK/pull-$index" | cut -c1-400)" >>"$WORK/unpulled-$index"
  done
}

pull_everywhere() {
  local index count=0
  for index in "$@"; do
    [[ ${HOSTS_PULLS[index]} ]] || continue
    pull "$index" &
    ((++count % PULLS_AT_ONCE)) || wait
  done
  wait
}

# Before the wait, so that a host which never turns healthy can be removed like any other.
record_contacts() {
  local index
  for index in "${!CONTACT_EDITS[@]}"; do
    store "$CONTACTS/${CONTACT_EDITS_NAME[index]}" "${CONTACT_EDITS_VALUE[index]}"
    [[ ! ${CONTACT_EDITS_VALUE[index]} ]] || store "$REMOVED/${CONTACT_EDITS_NAME[index]}" ""
  done
}

record() {
  local index
  for index in "$@"; do
    if [[ -f $WORK/unpulled-$index ]]; then
      redact <"$WORK/unpulled-$index" | fact "unpulled:${HOSTS_NAME[index]}"
      COMPLETE=
    elif [[ ${HOSTS_ENTRY[index]} ]]; then
      store "$REMOVED/${HOSTS_NAME[index]}" ""
      store "$ROSTER/${HOSTS_NAME[index]}" "${HOSTS_ENTRY[index]}"
    fi
  done
}

forget_removed_hosts() {
  local name
  drop_leaving all
  need_quorum
  for name in ${RESETS[@]+"${RESETS[@]}"}; do store "$REMOVED/$name" yes; done
  for name in ${REMOVED_HOSTS[@]+"${REMOVED_HOSTS[@]}"}; do store "$ROSTER/$name" ""; done
}

lock
step "calling the roll"
need_quorum
record_contacts
WAITING=("${!HOSTS[@]}")
NEXT_REJOIN=$((SECONDS + 2))
COMPLETE=yes
((${#WAITING[@]} == 0)) || retry "$TIMEOUT" call_roll || COMPLETE=
HEALTHY=()
for index in "${!HOSTS[@]}"; do
  if [[ " ${WAITING[*]-} " == *" $index "* ]]; then fact "missing:${HOSTS_NAME[index]}" <<<yes; else HEALTHY+=("$index"); fi
done
step "pulling images"
pull_everywhere ${HEALTHY[@]+"${HEALTHY[@]}"}
record ${HEALTHY[@]+"${HEALTHY[@]}"}
if [[ $COMPLETE && ! $OTHERS_FAILED ]]; then
  for address in "${ETCD[@]}"; do
    retry 30 has_quorum "$address" || fail "the etcd member at $address does not answer. Read the log of muster-swarm-etcd there."
  done
  forget_removed_hosts
  fact complete <<<yes
fi
