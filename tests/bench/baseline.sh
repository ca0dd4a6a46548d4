#!/bin/bash
# baseline.sh CONTROL_PLANES WORKERS: a cluster by plain ssh and kubeadm, eight hosts at a time, until all are Ready.
# Both arguments are addresses. The folder holds an ADDRESS.sh to prepare each host, and kubeadm.yaml. With ADDED, the
# cluster exists and gets that worker. With DNS, it also waits until that server answers the last host.
# shellcheck disable=SC2317 # xargs calls these functions.
set -euo pipefail
: "${NETWORK_URL:?}" "${REGISTRY:?}"
read -ra control_planes <<<"$1"
read -ra workers <<<"$2"
first=${control_planes[0]}

on() {
  ssh -F /dev/null -i "$HOME/.ssh/id_rsa" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error "root@$1" "${@:2}"
}

kube() {
  on "$first" kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"
}

prepare() {
  on "$1" sh -s <"$1.sh"
}

join_worker() {
  for _ in 1 2 3; do
    on "$1" "$JOIN" && return
    on "$1" kubeadm reset --force
  done
  return 1
}

# by_eights FUNCTION ADDRESS...
by_eights() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  printf '%s\n' "${@:2}" | xargs -P 8 -n 1 bash -c '"$0" "$1"' "$1"
}
export -f on prepare join_worker

make_token() {
  JOIN="$(on "$first" kubeadm token create --print-join-command) ${JOIN_FLAGS:-}"
  export JOIN
}

build() {
  local key address
  by_eights prepare "${control_planes[@]}" "${workers[@]}"
  on "$first" 'cat >kubeadm.yaml && kubeadm init --config kubeadm.yaml --upload-certs' <kubeadm.yaml
  curl --fail --silent "$NETWORK_URL" | sed -E "s#(image: )[^/]+/#\\1$REGISTRY/#" | kube apply -f -
  make_token
  key=$(sed -n 's/^certificateKey: //p' kubeadm.yaml)
  for address in "${control_planes[@]:1}"; do
    on "$address" "$JOIN --control-plane --certificate-key $key --apiserver-advertise-address $address"
  done
  by_eights join_worker "${workers[@]}"
}

add() {
  prepare "$ADDED"
  make_token
  join_worker "$ADDED"
  workers+=("$ADDED")
}

dns_answers() {
  on "${workers[-1]}" "mkdir -p /run/dns && echo 'nameserver $DNS' >/run/dns/resolv.conf && unshare --mount sh -c \\
    'mount --bind /run/dns /etc && RES_OPTIONS=\"timeout:1 attempts:1\" getent -s dns ahostsv4 kubernetes.default.svc.cluster.local'"
}

if [[ -n ${ADDED:-} ]]; then add; else build; fi
for ((i = 0; i < 600; i++)); do
  if [[ $(kube get nodes | grep -cw Ready) == $((${#control_planes[@]} + ${#workers[@]})) ]]; then
    if [[ -z ${DNS:-} ]] || dns_answers; then exit 0; fi
  fi
  sleep 1
done
exit 1
