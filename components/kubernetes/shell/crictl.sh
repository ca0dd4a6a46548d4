#!/bin/bash
source ../../../survey/kubernetes/node.sh
source ../../shell/files.sh

# Without this file, crictl warns on every call, and gives a busy containerd two seconds. The owner's own stays.
configure_crictl() {
  if [[ -e /etc/crictl.yaml || ! -S ${CONTAINER_RUNTIME_ENDPOINT#unix://} ]] || is_on_docker; then return; fi
  put /etc/crictl.yaml "$(printf "%s-endpoint: $CONTAINER_RUNTIME_ENDPOINT\n" runtime image)"$'\ntimeout: 20\n'
}
