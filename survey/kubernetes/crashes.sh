#!/bin/bash
# Whether a node's own programs keep crashing, and what they last said.
source ./node.sh

# Since it was last started by hand. Its unit runs it only once it has a config, so it has nothing to wait for.
kubelet_keeps_crashing() {
  (($(systemctl show --property NRestarts --value kubelet) >= 4))
}

# crashed_components [TRIES [NAME]] prints a line for each control plane container whose newest try, of at least so many, ended.
crashed_components() {
  local name id state attempt
  [[ -f /etc/kubernetes/manifests/kube-apiserver.yaml ]] || return 0
  for name in ${2:-etcd kube-apiserver kube-controller-manager kube-scheduler}; do
    id=$(crictl ps --all --quiet --name "^$name\$" --label io.kubernetes.pod.namespace=kube-system 2>/dev/null | sed -n 1p) || continue
    [[ -n $id ]] || continue
    read -r state attempt < <(crictl inspect --output go-template --template '{{.status.state}} {{.status.metadata.attempt}}' "$id" 2>/dev/null) || continue
    if [[ $state != CONTAINER_EXITED ]] || ((attempt + 1 < ${1:-1})); then continue; fi
    echo "$name has ended: $(crictl logs --tail 1000 "$id" 2>&1 | telling_line)"
  done
}
