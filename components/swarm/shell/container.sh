#!/bin/bash
# Keeps one of Muster's containers running, or removes it.
source ../../../survey/swarm/api.sh
source ../../shell/bundle.sh

# These matter only at a first start, so they are no part of the digest.
FIRST_OPTIONS=()

# Docker's client, with the list's registry logins if it has any, and else with root's.
docker_with_logins() {
  if [[ $LOGINS ]]; then
    mkdir -p "$WORK/docker"
    printf '%s' "$LOGINS" >"$WORK/docker/config.json"
    docker --config "$WORK/docker" "$@"
  else
    docker "$@"
  fi
}

need_image() {
  ! quietly docker inspect --type image "$IMAGE" || return 0
  step "pulling $IMAGE"
  quietly obtain_for_docker "$IMAGE" docker_with_logins ||
    fail "cannot pull $IMAGE: $(last_output 1)"$'\n'"Correct the image's name, or the host's way to its registry; then rerun pulumi up."
}

# Certificates count, because a program reads them only when it starts.
container_digest() {
  {
    printf '%s\n' "$CLUSTER_ID" "$IMAGE" ${OPTIONS[@]+"${OPTIONS[@]}"} ${COMMAND[@]+"${COMMAND[@]}"}
    cat "$CERTS/etcd/cert.pem" 2>/dev/null || true
  } | sha256sum | cut -c1-16
}

is_current() {
  local format='{{.State.Status}} {{index .Config.Labels "muster.digest"}}'
  [[ $(docker inspect --type container --format "$format" "$CONTAINER" 2>/dev/null) == "running $(container_digest)" ]]
}

remove_container() {
  quietly docker inspect --type container "$1" || return 0
  quietly docker stop --time 5 "$1" || true
  quietly docker rm --force --volumes "$1" || fail "cannot remove the container $1: $(last_output 1)"$'\n'"Remove it by hand, then rerun."
}

# On the host's network, one firewall rule means the same for every part of the Swarm.
start_container() {
  step "starting $CONTAINER"
  remove_container "$CONTAINER"
  quietly docker run --detach --name "$CONTAINER" --restart always --network host --env 'NO_PROXY=*' --env 'no_proxy=*' \
    --log-driver json-file --log-opt max-size=10m --label "muster.cluster=$CLUSTER_ID" \
    --label "muster.digest=$(container_digest)" ${FIRST_OPTIONS[@]+"${FIRST_OPTIONS[@]}"} \
    ${OPTIONS[@]+"${OPTIONS[@]}"} "$IMAGE" ${COMMAND[@]+"${COMMAND[@]}"} ||
    fail_fixable "cannot start the container $CONTAINER: $(last_output 2)" "Fix that"
}

# await_container SECONDS COMMAND... waits for COMMAND to succeed, and fails the script at once if the container dies.
await_container() {
  retry "$1" alive_and "${@:2}"
}

alive_and() {
  if [[ $(docker inspect --type container --format '{{.State.Status}}' "$CONTAINER") != running ]]; then
    quietly docker logs --tail 3 "$CONTAINER"
    fail_fixable "the container $CONTAINER has died. Its last output: $(last_output 3)" "Fix that"
  fi
  "$@"
}

# Removes the join container, and deletes the engine's key in etcd without waiting for it to expire.
stop_joining() {
  local url engine address
  url=$(discovery_of muster-swarm-join)
  [[ $url ]] || return 0
  engine=$(docker inspect --type container --format '{{.Args}}' muster-swarm-join | sed -E 's/.*--addr=([^ ]+).*/\1/')
  remove_container muster-swarm-join
  for address in $(addresses_in "$url"); do
    ! quietly ask etcd "$address/v2/keys/${url#etcd://*/}/docker/swarm/nodes/$engine" -X DELETE || break
  done
}
