#!/bin/bash
# Takes a host out of the Swarm: Muster's containers, listener, certificates and etcd data. Docker and images stay.
source dockerd.sh
source container.sh
source ../shell/files.sh
: "${CLUSTER_ID:?}" "${NAME:?}"

remove_containers() {
  local id
  stop_joining
  for id in $(docker ps -aq --filter "label=muster.cluster=$CLUSTER_ID") muster-swarm-{manager,etcd}; do remove_container "$id"; done
}

reset_host() {
  local was_running=
  step "leaving the Swarm"
  if [[ $(owner_command) ]]; then
    if docker_runs; then was_running=yes; fi
    # Docker would bring its containers back at its next start, so it has to run for their removal.
    if [[ $was_running ]] || start_docker start; then remove_containers; fi
    remove_settings
    if [[ -f $STATE/restart ]] || ! docker_runs; then
      touch "$STATE/restart"
      restart_docker || fail "Docker does not start: $(docker_said)"$'\n'"Repair it, then rerun."
    fi
    remove_containers
    [[ $was_running ]] || systemctl stop docker.service
  else
    rm -f "$DROP_IN"
  fi
  release_all
  rm -rf "$CERTS" "$STATE/etcd" "$BUNDLE"
  rm -rf "$STATE"
  rmdir "${CERTS%/*}" "${STATE%/*}" 2>/dev/null || true
}

lock
if [[ ! -f $STATE/mark ]]; then
  fact stranger <<<"it carries no Swarm's mark"
elif ! grep -qxF "cluster=$CLUSTER_ID" "$STATE/mark"; then
  fact stranger <<<"it carries another Swarm's mark"
elif ! grep -qxF "name=$NAME" "$STATE/mark"; then
  fact stranger <<<"it is in the Swarm as $(sed -n 's/^name=//p' "$STATE/mark")"
else
  reset_host
fi
