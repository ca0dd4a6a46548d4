#!/bin/bash
# Stops this control plane's API server at two moments of `kubeadm upgrade`. The kubelet starts it again.
#
# While its own etcd is away, it keeps its clients and answers none. Their nodes turn NotReady, and Services lose those
# nodes' pods. The kubelet here waits 34 s for it too, before it starts the new etcd.
# When it is replaced itself, open watches would keep it for all of its 30 s of grace.
source ../../../survey/kubernetes/node.sh

# stop_api_server_after COMPONENT GRACE_SECONDS: once that manifest changes. It ends with this script at the latest.
stop_api_server_after() {
  local file=/etc/kubernetes/manifests/$1.yaml before id
  before=$(<"$file")
  while [[ ! -f $WORK/upgraded && -d /proc/$$ ]]; do
    if ! cmp -s "$file" - <<<"$before"; then
      id=$(container_of kube-apiserver)
      [[ -z $id ]] || runtime stop -t "$2" "$id"
      return
    fi
    sleep 0.2
  done
}

# sparing_clients COMMAND...
sparing_clients() {
  local watchers=()
  rm -f "$WORK/upgraded"
  if [[ $ROLE == control-plane ]] && is_stacked; then
    stop_api_server_after etcd 1 &>/dev/null 8>&- 9>&- &
    watchers+=($!)
  fi
  # With this flag, it goes on serving until a load balancer has noticed.
  if [[ $ROLE == control-plane && -z $(api_server_flag shutdown-delay-duration) ]]; then
    stop_api_server_after kube-apiserver 5 &>/dev/null 8>&- 9>&- &
    watchers+=($!)
  fi
  "$@"
  touch "$WORK/upgraded"
  ((${#watchers[@]} == 0)) || wait "${watchers[@]}" || true
}
