#!/bin/bash
# Where a node keeps what Muster knows of it, and how a control plane asks its own API server. Changes nothing.
source ../../ssh/common.sh

STATE=/var/lib/muster/kubernetes
CONTAINERD_CONFIG=/etc/containerd/config.toml
# Where its pod has it or, before that exists, where the list put it.
ETCD_DATA=$({ sed -n 's/^ *- --data-dir=//p' /etc/kubernetes/manifests/etcd.yaml; cat "$STATE/etcd-folder"; echo /var/lib/etcd; } 2>/dev/null | sed -n 1p)
# shellcheck disable=SC2034 # For the scripts that source this, as are those below.
ENCRYPTION_CONFIG=/etc/kubernetes/pki/muster-encryption.json KEEPALIVED_CONFIG=/etc/muster/keepalived.conf BACKUP_PROGRAM=/etc/muster/backup.sh
# The units that the production settings give a control plane.
# shellcheck disable=SC2034
SERVICES=(muster-keepalived.service muster-approver.service muster-backup.timer)
# shellcheck disable=SC2034 # For the scripts that source this.
KUBELET_CERTIFICATE=/var/lib/kubelet/pki/kubelet-client-current.pem
# On the primary, while `pulumi up` has work. The run touches it twice a minute, so that of a killed one soon is stale.
# shellcheck disable=SC2034
RUN_SIGN=/run/muster.running
export CONTAINER_RUNTIME_ENDPOINT=unix:///run/containerd/containerd.sock

# A script of a killed run may still be changing the host, so wait for it.
await_other_runs() {
  if [[ ! -f /run/muster.lock ]] || flock --shared --nonblock /run/muster.lock true; then return; fi
  fact waited <<<yes
  flock --shared -w 180 /run/muster.lock true ||
    fail "a Muster script of another run still holds /run/muster.lock. Let it end, then rerun."
}

# Whether the owner wrote containerd's config, or edited it after Muster.
owner_wrote_containerd_config() {
  [[ -f $CONTAINERD_CONFIG ]] && ! cmp -s "$CONTAINERD_CONFIG" "$STATE/containerd.toml"
}

# is_musters PATH: whether it is a link to a program that Muster installed.
is_musters() {
  [[ $(readlink "$1") == /opt/muster/* ]]
}

# Of the kubelet's flags on stdin, of which the last counts.
root_dir() {
  { grep -oP '(?<=--root-dir=)/[^\\"]+' || true; } | tail -n 1
}

# Empty unless the list gave it another than the usual.
kubelets_folder() {
  [[ ! -f /var/lib/kubelet/muster-flags.env ]] || root_dir </var/lib/kubelet/muster-flags.env
}

# Empty unless the config that Muster wrote names one.
containerds_folder() {
  sed -n '/^\[/q; s/^root = "\(\/.*\)"$/\1/p' "$STATE/containerd.toml" 2>/dev/null || true
}

has_etcd_data() {
  [[ -d $ETCD_DATA ]] && [[ -n $(find "$ETCD_DATA/" -mindepth 1 -maxdepth 1 ! -name lost+found -print -quit) ]]
}

# Cluster traffic never goes through a site's proxy, and kubeadm would copy these into the control plane's pods.
direct() {
  env -u http_proxy -u https_proxy -u all_proxy -u HTTP_PROXY -u HTTPS_PROXY -u ALL_PROXY "$@"
}

kube() {
  direct kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://${ADDRESS:?}:6443" \
    --cache-dir "$WORK/cache" --request-timeout 30s "$@"
}

api_answers() {
  quietly kube get --raw /readyz --request-timeout 5s
}

# Prints those of the given addresses whose kubelet does not answer. A Node stays Ready for most of a minute after its
# host is reset or powered off; this notices at once, and logs in nowhere.
silent_kubelets() {
  (($# > 0)) || return 0
  # shellcheck disable=SC2016 # The inner shell expands these.
  timeout 4 bash -c 'for each; do { : >"/dev/tcp/$each/10250" && echo "$each"; } & done; wait' probe "$@" \
    >"$WORK/heard" 2>/dev/null || true
  printf '%s\n' "$@" | grep -vxFf "$WORK/heard" || true
}

# The lines that matter in the output of a quiet kubeadm that failed.
kubeadm_errors() {
  grep -E '\[ERROR|^error' "$WORK/output" | cut -c1-500 || last_output 6
}

# Only an adopted node can run its pods on Docker.
is_on_docker() {
  [[ $(mark origin) == adopted || ! -f $STATE/mark ]] && systemctl is-active --quiet docker &&
    [[ -n $(docker ps --all --quiet --filter label=io.kubernetes.pod.name) ]]
}

# For the commands that docker and crictl spell alike.
runtime() {
  if is_on_docker; then docker "$@"; else crictl "$@"; fi
}

# container_of COMPONENT: the running container of this control plane's own pod, and not a user's of the same name.
container_of() {
  local pod
  if is_on_docker; then
    docker ps --quiet --filter "name=^k8s_$1_$1-" --filter label=io.kubernetes.pod.namespace=kube-system
    return
  fi
  for pod in $(crictl pods --quiet --state ready --namespace '^kube-system$' --label "component=$1" --label tier=control-plane); do
    crictl ps --quiet --pod "$pod" --name "^$1\$"
  done
}

is_stacked() {
  [[ -f /etc/kubernetes/manifests/etcd.yaml ]]
}

# api_server_flag NAME
api_server_flag() {
  sed -n "s/^ *- --$1=//p" /etc/kubernetes/manifests/kube-apiserver.yaml
}

etcd_servers() {
  api_server_flag etcd-servers | tr , '\n'
}

# Of a stacked etcd.
etcd_control() {
  local pki=/etc/kubernetes/pki/etcd
  runtime exec "$(container_of etcd)" etcdctl --endpoints https://127.0.0.1:2379 --cacert "$pki/ca.crt" \
    --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key" "$@"
}
