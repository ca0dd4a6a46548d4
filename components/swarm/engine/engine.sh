#!/bin/bash
# Prepares a Swarm host: its mark, Docker, certificates and listener. It also removes the roles that the host has lost.
source dockerd.sh
source ../shell/container.sh
source ../shell/members.sh
source ../../shell/mark.sh
source ../../shell/files.sh
source ../../shell/packages.sh

take_host() {
  [[ $ADOPT ]] || refuse_if_taken
  rm -f "$STATE/ready"
  store_mark "$MARK"
}

install_docker() {
  need_packages curl
  if [[ ! $(owner_command) ]]; then
    need_packages dockerd "$CA_COMMAND"
    need_packages docker
    systemctl daemon-reload
    [[ $(owner_command) ]] || fail "dockerd is installed, but not as docker.service. Add that unit, or uninstall it."
  fi
  systemctl -q enable docker.service
}

# put_certificate PATH TEXT. Fresh certificates come with every run, and are used only if needed.
put_certificate() {
  local folder=${1%/*}
  [[ $RENEW || $(cat "$folder/issued-for" 2>/dev/null) != "$CERTIFICATES_FOR" ]] || return 0
  if ! printf '%s' "$2" | cmp -s - "$1"; then
    rm -f "$folder/issued-for"
    [[ $folder != "$CERTS/engine" ]] || touch "$STATE/restart"
    (umask 077 && mkdir -p "$folder" && printf '%s' "$2" >"$1")
  fi
  # The key comes last, so this stamp means that the folder is whole.
  [[ $1 != */key.pem ]] || echo "$CERTIFICATES_FOR" >"$folder/issued-for"
}

put_files() {
  local i path
  # Docker must stop trusting a registry's CA that has left the list.
  for path in /etc/docker/certs.d/*/muster.crt; do
    [[ " ${FILES_PATH[*]-} " == *" $path "* ]] || release "$path"
  done
  for i in "${!CERTIFICATES[@]}"; do put_certificate "${CERTIFICATES_PATH[i]}" "${CERTIFICATES_TEXT[i]}"; done
  for i in "${!FILES[@]}"; do put "${FILES_PATH[i]}" "${FILES_TEXT[i]}"; done
}

add_listener() {
  local port=${LISTENER##*:}
  [[ $(owner_settings) =~ (unix|fd):// ]] || add_item hosts host unix:///var/run/docker.sock
  grep -qxF -e "$LISTENER" -e ":$port" -e "0.0.0.0:$port" -e "[::]:$port" <<<"$(owner_listeners)" || add_item hosts host "tcp://$LISTENER"
  if [[ $TLS ]]; then
    add_flag --tlsverify
    add_flag "--tlscacert=$CERTS/engine/ca.pem"
    add_flag "--tlscert=$CERTS/engine/cert.pem"
    add_flag "--tlskey=$CERTS/engine/key.pem"
  else
    # Without this flag, dockerd delays its start to warn of a plain listener.
    add_flag --tls=false
  fi
}

configure_docker() {
  local item cause
  begin_settings
  [[ ! $LISTENER ]] || add_listener
  for item in ${INSECURE[@]+"${INSECURE[@]}"}; do add_item insecure-registries insecure-registry "$item"; done
  for item in ${MIRRORS[@]+"${MIRRORS[@]}"}; do add_item registry-mirrors registry-mirror "$item"; done
  commit_settings
  if ! docker_runs || [[ $LISTENER && $(probe "$LISTENER") == refused ]]; then touch "$STATE/restart"; fi
  if [[ -f $STATE/restart ]] && ! restart_docker; then
    cause=$(docker_last_output)
    remove_settings
    restart_docker || fail_fixable "Docker does not start, even without Muster's settings: $cause" "Repair it"
    fail_fixable "Docker does not start with Muster's settings, so they were taken back: $cause" "Fix that"
  fi
  echo "$DIGEST" >"$STATE/engine"
}

stop_hand_built() {
  local name
  for name in ${REPLACES[@]+"${REPLACES[@]}"}; do
    step "stopping $name"
    # Docker refuses the update for a container that removes itself.
    quietly docker update --restart no "$name" || true
    quietly docker stop --time 5 "$name" || fail_fixable "cannot stop the container $name: $(last_output 1)" "Stop it by hand"
  done
}

end_lost_roles() {
  if [[ ! $IS_NODE ]]; then
    stop_joining
    rm -rf "$CERTS/engine"
  fi
  if [[ ! $IS_MANAGER ]]; then
    remove_container muster-swarm-manager
    rm -rf "$CERTS/manager"
  fi
  if [[ ! $IS_ETCD && -d $STATE/etcd ]]; then
    drop_leaving all
    remove_container muster-swarm-etcd
    rm -rf "$STATE/etcd" "$STATE/member"
  fi
}

lock
step "preparing Docker"
take_host
install_docker
put_files
configure_docker
stop_hand_built
end_lost_roles
forget_changes
touch "$STATE/ready"
