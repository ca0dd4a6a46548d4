#!/bin/bash
# Takes a host out of the Swarm: Muster's containers, listener, certificates and etcd data. Docker and images stay.
source ../engine/dockerd.sh
source ../shell/container.sh
source ../../shell/files.sh
source ../../shell/reset-guard.sh

# A lost roster lacks the host too, so only the key under REMOVED allows a reset.
ask_peers() {
  local peer
  for peer in "${PEERS[@]}"; do
    case $(ask etcd "$peer/v2/keys$REMOVED/$NAME?quorum=true" 2>&1) in
      *'"action":"get"'*) echo removed ;;
      *'"errorCode":100'*) echo member ;;
      *) continue ;;
    esac
    return
  done
  return 1
}

# A host that never got as far as a container has no cluster to ask.
ask_cluster() {
  if [[ ! $(owner_command) ]] || { docker_runs && [[ ! $(docker ps -aq --filter "label=muster.cluster=$CLUSTER_ID") ]]; }; then
    echo removed
  else
    retry 10 ask_peers || echo unknown
  fi
}

remove_containers() {
  local id
  stop_joining
  for id in $(docker ps -aq --filter "label=muster.cluster=$CLUSTER_ID") muster-swarm-{manager,etcd}; do remove_container "$id"; done
}

lock
exit_unless_resettable
was_running=
step "leaving the Swarm"
if [[ $(owner_command) ]]; then
  if docker_runs; then was_running=yes; fi
  # Docker would bring its containers back at its next start, so it has to run for their removal.
  if [[ $was_running ]] || start_docker start; then remove_containers; fi
  remove_settings
  if [[ -f $STATE/restart ]] || ! docker_runs; then
    touch "$STATE/restart"
    restart_docker || fail "Docker does not start: $(docker_last_output)"$'\n'"Repair it, then rerun."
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
