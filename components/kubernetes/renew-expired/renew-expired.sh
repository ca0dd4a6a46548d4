#!/bin/bash
# One PART of the renewal of expired certificates. None needs the API.
source ../shell/mark.sh
source ../shell/renew.sh
source ../../shell/services.sh

# A config of its own keeps kubeadm from asking the cluster for one.
offline_kubeadm() {
  local etcd=
  is_stacked || etcd="etcd: {external: {endpoints: ['http://127.0.0.1:2379']}}"
  printf '%s\n' "apiVersion: kubeadm.k8s.io/$API" 'kind: InitConfiguration' \
    "nodeRegistration: {name: '$NODE', criSocket: '$CONTAINER_RUNTIME_ENDPOINT'}" \
    "localAPIEndpoint: {advertiseAddress: ${ADDRESS:?}}" --- "apiVersion: kubeadm.k8s.io/$API" \
    'kind: ClusterConfiguration' "kubernetesVersion: $(kubeadm version -o short)" "$etcd" >"$WORK/kubeadm.yaml"
  quietly direct kubeadm "$@" --config "$WORK/kubeadm.yaml" ||
    fail_fixable "cannot renew the expired certificates:" "$(kubeadm_errors)" "Fix that"
}

sign_for_kubelet() {
  local line
  offline_kubeadm init phase kubeconfig kubelet --kubeconfig-dir "$WORK"
  sed -nE 's/^ *client-(certificate|key)-data: //p' "$WORK/kubelet.conf" |
    while read -r line; do base64 -d <<<"$line"; done | fact pem
}

# The kubelet rotates it from then on.
give_to_kubelet() {
  local file=${KUBELET_CERTIFICATE%/*}/kubelet-client-renewed.pem
  (umask 077 && printf '%s\n' "${PEM:?}" >"$file")
  ln -sfn "$file" "$KUBELET_CERTIFICATE"
  run_service kubelet restart
}

# A pod that has been crashing may wait five minutes for its next start: first etcd, and then the API server. A kubelet
# that is restarted forgets those waits.
await_api() {
  api_answers || run_service kubelet restart
  retry 330 api_answers || true
}

lock
need_our_mark
case $PART in
  sign) sign_for_kubelet ;;
  kubelet) give_to_kubelet ;;
  control-plane) renew_certificates offline_kubeadm ;;
  wait) await_api ;;
esac
