#!/bin/bash
# Where Muster keeps a Swarm on a host, and how to talk to its parts. Nothing here changes anything by itself.
# shellcheck disable=SC2034
source ../../ssh/common.sh
STATE=/var/lib/muster/swarm
CERTS=/etc/muster/swarm
ROSTER=/muster/swarm/v1/hosts
CONTACTS=/muster/swarm/v1/contacts
# A key here records that the Swarm has removed that host.
REMOVED=/muster/swarm/v1/removed
unset DOCKER_TLS_VERIFY DOCKER_TLS DOCKER_CERT_PATH DOCKER_CONTEXT DOCKER_API_VERSION
export DOCKER_HOST=unix:///var/run/docker.sock NO_PROXY='*' no_proxy='*'

# ask PEER ADDRESS/PATH [CURL_OPTION...]. PEER is "etcd" or "manager". A host with that certificate speaks TLS.
ask() {
  local peer=$CERTS/$1 url=http://$2 tls=()
  if [[ -f $peer/cert.pem ]]; then
    url=https://$2
    tls=(--cacert "$peer/ca.pem" --cert "$peer/cert.pem" --key "$peer/key.pem")
  fi
  curl -q -sS --connect-timeout 3 --max-time 6 ${tls[@]+"${tls[@]}"} "${@:3}" "$url"
}

# Asking Docker itself would start it through its socket.
docker_runs() {
  has docker && systemctl -q is-active docker.service
}

has_etcd_data() {
  compgen -G "$STATE/etcd/member/wal/*.wal" >/dev/null
}

# The etcd://… that one of Muster's containers was started with.
discovery_of() {
  docker inspect --type container --format '{{.Args}}' "$1" 2>/dev/null | grep -oE 'etcd://[^] ]+' || true
}

# The addresses in a discovery URL, one a line.
addresses_in() {
  cut -d/ -f3 <<<"$1" | tr , '\n'
}
