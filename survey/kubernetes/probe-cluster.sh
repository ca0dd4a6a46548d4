#!/bin/bash
# The facts of a control plane and, with IS_PRIMARY, of its cluster.
source ./crashes.sh
source ./objects/probe-data.sh

probe_control_plane() {
  leaf_certificates | fact certificates
  fact admin-conf </etc/kubernetes/admin.conf
  local own_version=
  if has kubeadm; then
    own_version=$(kubeadm version -o short)
    fact kubeadm-version <<<"$own_version"
  fi
  if ! retry "$API_SECONDS" api_answers; then
    { last_output 2 && crashed_components 1 "etcd kube-apiserver"; } | redact | fact api-fault
    return
  fi
  fact api-ready <<<yes
  etcd_servers | fact etcd-servers
  [[ -z $VERSION || $VERSION == "$own_version" ]] || probe_before_upgrade
  [[ -z $IS_PRIMARY ]] || probe_cluster
}

# The metrics are large, so only a run that may upgrade asks for them. They count from this API server's start.
probe_before_upgrade() {
  { kube get --raw /metrics 2>/dev/null | grep '^apiserver_requested_deprecated_apis{' || true; } | fact deprecated-apis
}

probe_cluster() {
  local addresses
  # As the server sends it. kubectl would take longer to decode and print the list than the server takes to make it.
  kube_fact nodes get --raw /api/v1/nodes
  mapfile -t addresses < <(grep -oE '"type":"InternalIP","address":"[^"]+' "$WORK/answer" | cut -d '"' -f 8)
  silent_kubelets "${addresses[@]}" | fact silent
  kube_fact roster -n kube-system get configmap muster-roster --ignore-not-found -o json
  kube_fact kubeadm -n kube-system get configmap kubeadm-config --ignore-not-found -o 'jsonpath={.data.ClusterConfiguration}'
  kube_fact kube-proxy -n kube-system get configmap kube-proxy --ignore-not-found -o 'jsonpath={.data.config\.conf}'
  if [[ -f /etc/hosts ]]; then fact hosts-file </etc/hosts; fi
  ((${#OBJECTS[@]} == 0)) || probe_objects
  probe_data
}

# Those that `kubeadm certs renew all` renews.
leaf_certificates() {
  local file
  for file in /etc/kubernetes/pki/{apiserver*,front-proxy-client,etcd/{server,peer,healthcheck-client}}.crt; do
    [[ ! -f $file ]] || cat "$file"
  done
  for file in /etc/kubernetes/{admin,controller-manager,scheduler}.conf; do
    [[ ! -f $file ]] || sed -n 's/^ *client-certificate-data: //p' "$file" | base64 -d
  done
}

# True whoever built the cluster, but not for a join that Muster left unfinished.
is_control_plane() {
  [[ -f /etc/kubernetes/admin.conf && -f /etc/kubernetes/manifests/kube-apiserver.yaml && $(mark join) != started ]]
}
