#!/bin/bash
# Renews a control plane's certificates under their CA.

# renew_certificates FUNCTION, where FUNCTION runs kubeadm.
renew_certificates() {
  local component id
  step "renewing its certificates"
  "$1" "${CERTS_COMMAND[@]}" renew all
  # Not all of them reload a certificate. The kubelet starts again what is stopped.
  for component in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    for id in $(container_of "$component"); do quietly runtime stop -t 5 "$id" || true; done
  done
}
