#!/bin/bash
# Reports one host's part in a Swarm, whoever built it. It changes nothing.
source daemon.sh
source ../host/family.sh

probe_host() {
  [[ ! -f $STATE/mark ]] || fact mark <"$STATE/mark"
  [[ ! -f $STATE/engine ]] || fact engineDigest <"$STATE/engine"
  if has_etcd_data; then fact etcdData <<<yes; fi
  if has curl; then fact curl <<<yes; fi
  if [[ $FAMILY ]] && has_docker_source; then fact dockerSource <<<yes; fi
  { cat "$CERTS"/*/cert.pem 2>/dev/null || true; } | fact certificates
  if [[ -d /run/systemd/system ]]; then fact systemd <<<yes; fi
  { cat /proc/net/tcp /proc/net/tcp6 2>/dev/null || true; } | awk '$4 == "0A" { print $2 }' | fact listening
  awk '/32 host/ { print address } { address = $2 }' /proc/net/fib_trie | sort -u | fact addresses
}

probe_docker() {
  [[ -d /run/systemd/system && -n $(owner_command) ]] || return 0
  owner_listeners | fact ownerListeners
  if owner_sets_tls; then fact ownerTls <<<yes; fi
  if ! docker_runs || ! timeout 20 docker info --format '{{.ID}}' >"$WORK/id" 2>/dev/null; then
    fact docker <<<stopped
    return 0
  fi
  fact docker <<<running
  fact engineId <"$WORK/id"
  docker version --format '{{.Server.MinAPIVersion}}' 2>/dev/null | fact minApi || true
  docker ps --format '{{.Names}}' | fact running
  probe_containers
}

probe_containers() {
  local format name
  format='{"name":{{json .Name}},"image":{{json .Config.Image}},"path":{{json .Path}},"args":{{json .Args}},'
  format+='"status":{{json .State.Status}},"exitCode":{{.State.ExitCode}},"ports":{{json .HostConfig.PortBindings}},'
  format+='"network":{{json .HostConfig.NetworkMode}},"pid":{{.State.Pid}}}'
  docker ps -aq | xargs -r docker inspect --format "$format" 2>/dev/null | grep -E 'swarm|etcd' >"$WORK/containers" || true
  fact containers <"$WORK/containers"
  grep -v '"status":"running"' "$WORK/containers" | cut -d'"' -f4 | while read -r name; do
    docker logs --tail 1 "${name#/}" 2>&1 | cut -c1-300 | redact | fact "log:${name#/}"
  done || true
}

# borrow PEER PID CA_FLAG CERT_FLAG KEY_FLAG links to the files that a container's process names in those flags.
borrow() {
  local folder=$CERTS/$1 pid=$2 words name
  words=$(tr '\0' ' ' <"/proc/$pid/cmdline") || return 0
  shift 2
  for name in ca cert key; do
    [[ $words =~ $1[=\ ]([^ ]+) ]] || return 0
    mkdir -p "$folder"
    ln -sf "/proc/$pid/root/${BASH_REMATCH[1]}" "$folder/$name.pem"
    shift
  done
}

# A Swarm that was built by hand with TLS answers only to its own certificates. They never leave the host.
borrow_certificates() {
  local pid
  [[ ! -d $CERTS && -f $WORK/containers ]] || return 0
  CERTS=$WORK/certs
  sed -nE '/"args":\[[^]]*"(manage|join)"/ s/.*"pid":([1-9][0-9]*)\}$/\1/p' "$WORK/containers" | while read -r pid; do
    borrow manager "$pid" --tlscacert --tlscert --tlskey
    borrow etcd "$pid" kv.cacertfile kv.certfile kv.keyfile
  done
}

# http_fact NAME PEER ADDRESS/PATH: the body, then the HTTP status on a line of its own.
http_fact() {
  { ask "$2" "$3" --write-out '\n%{http_code}' 2>&1 || true; } | fact "$1"
}

probe_etcd() {
  http_fact "members:$1" etcd "$1/v2/members"
  http_fact "registered:$1" etcd "$1/v2/keys$NODES_KEY"
  http_fact "roster:$1" etcd "$1/v2/keys$ROSTER?quorum=true"
  http_fact "contacts:$1" etcd "$1/v2/keys$CONTACTS"
}

# The manager may still use members that have left the list. They are how a new member finds the cluster.
etcd_addresses() {
  printf '%s\n' "${ETCD[@]}"
  if docker_runs; then addresses_in "$(discovery_of muster-swarm-manager)"; fi
}

# The expiry of the certificate that an engine or a manager serves. This saves a login to that host.
served_until() {
  { ask manager "$1/_ping" --insecure --verbose 2>&1 || true; } | sed -n 's/^\*[[:space:]]*expire date: *//p' | fact "expires:$1"
}

probe_outward() {
  local address
  for address in "${LINKS[@]}"; do probe "$address" | fact "link:$address" >"$WORK/link-$address.fact" & done
  if has curl && [[ $ASK_ETCD ]]; then
    for address in $(etcd_addresses | sort -u); do probe_etcd "$address" >"$WORK/etcd-$address.fact" & done
  fi
  if has curl && [[ $MANAGER && -f $CERTS/manager/cert.pem ]]; then
    for address in "$MANAGER" "${ENGINES[@]}"; do served_until "$address" >"$WORK/expires-$address.fact" & done
  fi
  if has curl && [[ $MANAGER ]]; then http_fact info manager "$MANAGER/v1.24/info"; fi
  wait
  cat "$WORK"/*.fact
}

probe_host
probe_docker
borrow_certificates
probe_outward
