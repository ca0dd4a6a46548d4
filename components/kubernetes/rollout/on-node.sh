#!/bin/bash
# One PART of a node's update, on that node. Each is safe to repeat, so an update that failed simply starts over.
source ../shell/kubeadm.sh
source ../../shell/bundle.sh
source ../../shell/files.sh
source ../shell/snapshot.sh
source ../shell/renew.sh
source ../../shell/services.sh

# Runs the kubeadm of VERSION.
staged_kubeadm() {
  stage kubeadm
  quietly direct "$STAGED/kubeadm" "$@" ||
    fail_fixable "kubeadm $1 $2 failed:" "$(kubeadm_errors)" "Fix that"
}

download_programs() {
  local name
  for name in kubeadm kubelet kubectl crictl "${FOLLOWING[@]}"; do stage "$name"; done
  [[ $ROLE != control-plane ]] || is_stacked || stage etcd
  is_on_docker || import_images
}

# Joining nodes and `kubeadm upgrade node` read them from the cluster.
upload_settings() {
  step "uploading the settings"
  staged_kubeadm init phase upload-config all --config "$WORK/kubeadm.yaml"
}

kubeadm_upgrade() {
  staged_kubeadm upgrade "$@" ${IGNORED_ERRORS:+--ignore-preflight-errors "$IGNORED_ERRORS"} \
    ${KUBELET_PATCH:+--patches "$PATCHES_PATH"}
}

upgrade_cluster() {
  keep_snapshot snapshot
  step "upgrading the cluster to $VERSION"
  kubeadm_upgrade apply "$VERSION" --yes
}

# It writes the kubelet's config. On a control plane it first rewrites the pods, and rolls back any that fails to start.
upgrade_node() {
  step "running kubeadm upgrade node"
  kubeadm_upgrade node
}

# kubeadm keeps a certificate that exists, so the new one is made beside the CA in another folder. The API server
# reloads it by itself.
reissue_api_certificate() {
  local pki=/etc/kubernetes/pki
  step "reissuing the API server's certificate"
  install -d -m 700 "$WORK/pki"
  cp "$pki"/ca.{crt,key} "$WORK/pki"
  sed "s#^kind: ClusterConfiguration\$#&\\ncertificatesDir: $WORK/pki#" "$WORK/kubeadm.yaml" >"$WORK/aside.yaml"
  staged_kubeadm init phase certs apiserver --config "$WORK/aside.yaml"
  cp "$WORK"/pki/apiserver.{crt,key} "$pki"
}

restart_kubelet() {
  local name program started
  step "restarting its kubelet as $VERSION"
  for name in kubeadm kubelet kubectl crictl; do
    stage "$name"
    link "$STAGED/$name" "/usr/local/bin/$name"
  done
  # An adopted node's unit may run it from another folder.
  program=$(systemctl show --property ExecStart kubelet | sed -n 's#.*{ path=\([^ ]*/kubelet\) .*#\1#p')
  stage kubelet
  link "$STAGED/kubelet" "${program:-/usr/local/bin/kubelet}"
  run_service kubelet restart
  retry 60 quietly direct curl --silent --fail --max-time 2 http://127.0.0.1:10248/healthz || service_failed kubelet
  # It answers before it has started all its parts, and a bad setting can still end it.
  started=$(systemctl show --property InvocationID --property SubState kubelet)
  sleep 4
  [[ $(systemctl show --property InvocationID --property SubState kubelet) == "$started" ]] || service_failed kubelet
}

# Prints the pods that the running kubelet has read, which are none while it starts.
kubelets_pods() {
  local login=/etc/kubernetes/pki/apiserver-kubelet-client
  direct curl --silent --show-error --fail --insecure --max-time 10 --cert "$login.crt" --key "$login.key" "https://$ADDRESS:10250/pods"
}

# kubeadm counts a crashing pod as running. Also, a new kubelet may hash the same manifests differently, and replace
# their pods some seconds after it starts. So the Ready pods must have the hashes that this kubelet reports.
own_pods_are_ready() {
  local states='{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Ready")].status}'
  local state hash wanted
  states+=' {.metadata.annotations.kubernetes\.io/config\.hash}{"\n"}{end}'
  quietly kubelets_pods || return 1
  mv "$WORK/output" "$WORK/pods"
  quietly kube -n kube-system get pods --selector tier=control-plane --field-selector "spec.nodeName=$NAME" -o "jsonpath=$states" ||
    return 1
  wanted=$(cat /etc/kubernetes/manifests/{kube-apiserver,kube-controller-manager,kube-scheduler,etcd}.yaml 2>/dev/null | grep -c '^kind: Pod$') || true
  (($(wc -l <"$WORK/output") >= wanted)) || return 1
  while read -r state hash; do
    [[ $state == *=True ]] && grep -qF -- "$hash" "$WORK/pods" || return 1
  done <"$WORK/output"
}

lock
need_our_mark
write_config
use_site_proxy
case $PART in
  download) download_programs ;;
  upload) upload_settings ;;
  cluster) upgrade_cluster ;;
  node) upgrade_node ;;
  api-certificate) reissue_api_certificate ;;
  renew) renew_certificates staged_kubeadm ;;
  kubelet) restart_kubelet ;;
esac
if [[ $ROLE == control-plane && $PART =~ ^(renew|kubelet)$ ]]; then
  retry 300 api_answers || fail "its API server has not returned: $(last_output 2). See \"crictl ps -a\" on it."
  retry "$READY_SECONDS" own_pods_are_ready ||
    fail "its control plane is not Ready: $(last_output 4 | xargs). See \"crictl ps -a\" and \"crictl logs\" on it, then correct or undo the edit."
  fact admin-conf </etc/kubernetes/admin.conf
fi
