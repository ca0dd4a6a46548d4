#!/bin/bash
# Ends two stalls of a control plane while `kubeadm upgrade` replaces its pods.
source ../../../survey/kubernetes/node.sh

# Before the kubelet starts the new etcd, it waits 34 s for its own API server, which needs that etcd. The API server
# keeps its clients all the while, so their nodes turn NotReady, and Services lose those nodes' pods.
free_the_kubelet() {
  local old=$1 now
  for _ in {1..60}; do
    now=$(container_of etcd)
    [[ -z $now || $now == "$old" ]] || return 0
    [[ -n $now ]] || ss --kill --tcp dst "$ADDRESS:6443"
    sleep 0.5
  done
}

# Open watches would keep it for all of its 30 s of grace. With that flag, it must serve until a load balancer has noticed.
end_old_api_server() {
  [[ -n $(api_server_flag shutdown-delay-duration) ]] || runtime stop -t 5 "$1"
}

# on_replacement COMPONENT FUNCTION calls that with the old container, once the manifest changes.
on_replacement() {
  local file=/etc/kubernetes/manifests/$1.yaml before old
  before=$(<"$file") old=$(container_of "$1")
  while [[ $(cat "$file") == "$before" ]]; do
    [[ ! -f $WORK/upgraded && -d /proc/$$ ]] || return 0
    sleep 0.2
  done
  "$2" "$old"
}

# without_stalls COMMAND... The watchers may fail, and the upgrade then only takes longer.
without_stalls() {
  if [[ $ROLE == control-plane ]]; then
    if is_stacked; then on_replacement etcd free_the_kubelet & fi
    on_replacement kube-apiserver end_old_api_server &
  fi &>/dev/null
  "$@"
  touch "$WORK/upgraded"
  wait
}
