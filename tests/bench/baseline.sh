#!/bin/bash
# baseline.sh build|add|upgrade CONTROL_PLANES WORKERS: plain ssh and kubeadm, until all nodes are Ready and DNS answers
# the last. It adds the last worker. Hosts are addresses, and the folder holds kubeadm.yaml and the scripts for each.
# shellcheck disable=SC2317 # xargs and the first argument call these functions.
set -euo pipefail
: "${NETWORK_URL:?}" "${REGISTRY:?}" "${VERSION:?}"
read -ra control_planes <<<"$2"
read -ra workers <<<"$3"
WAIVER="--ignore-preflight-errors SystemVerification"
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
  JOIN="$(on "$first" kubeadm token create --print-join-command) $WAIVER"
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
  prepare "${workers[-1]}"
  make_token
  join_worker "${workers[-1]}"
}

# patiently COMMAND..., since the API is away at times.
patiently() {
  for _ in {1..600}; do
    "$@" && return
    sleep 1
  done
  return 1
}

is_back() {
  kube get node "$1" | grep -E " Ready.* $VERSION"
}

# As in kubeadm's guide, one node after another.
upgrade() {
  local address name verb="apply $VERSION --yes"
  for address in "${control_planes[@]}" "${workers[@]}"; do
    name=$(on "$address" hostname)
    on "$address" sh -s <"$address-kubeadm.sh"
    on "$address" "kubeadm upgrade $verb $WAIVER"
    patiently kube drain "$name" --ignore-daemonsets --delete-emptydir-data
    on "$address" sh -s <"$address-kubelet.sh"
    patiently is_back "$name"
    patiently kube uncordon "$name"
    verb=node
  done
}

all_are_ready() {
  [[ $(kube get nodes | grep -cw Ready) == $((${#control_planes[@]} + ${#workers[@]})) ]]
}

dns_answers() {
  on "${workers[-1]}" "mkdir -p /run/dns && echo 'nameserver 10.96.0.10' >/run/dns/resolv.conf && unshare --mount sh -c \\
    'mount --bind /run/dns /etc && RES_OPTIONS=\"timeout:1 attempts:1\" getent -s dns ahostsv4 kubernetes.default.svc.cluster.local'"
}

"$1"
patiently all_are_ready
patiently dns_answers
