#!/bin/bash
# Renews a control plane's certificates under their CA.
source ../../../survey/kubernetes/node.sh
: "${CERTS_COMMAND:?}"

# renew_certificates FUNCTION, where FUNCTION runs kubeadm.
renew_certificates() {
  local words component id
  step "renewing its certificates"
  read -ra words <<<"$CERTS_COMMAND"
  "$1" "${words[@]}" renew all
  # Not all of them reload a certificate. The kubelet starts again what is stopped.
  for component in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    for id in $(container_of "$component"); do quietly runtime stop -t 5 "$id" || true; done
  done
}
