#!/bin/bash
# Gives kube-proxy new settings, and restarts it on one of NODES after another. If it fails there, the old ones go back.
# shellcheck disable=SC2034 # UNDO is called after a failure.
source ../shell/roster.sh
source ../shell/pods.sh

restarted=() pod='' ready='' reason=''

read_proxy_on() {
  read -r pod ready reason < <(pod_lines '{{.metadata.name}}' -n kube-system --selector k8s-app=kube-proxy \
    --field-selector "spec.nodeName=$1" 2>/dev/null)
}

delete_proxy_on() {
  read_proxy_on "$1" || return 0
  [[ -z $CLEANS_UP ]] || quietly kube -n kube-system exec "$pod" -- kube-proxy --cleanup || true
  retry 30 quietly kube -n kube-system delete pod "$pod" --ignore-not-found --timeout 60s
}

# Its pod has no probe, and is Ready for a moment even if it then refuses its settings.
runs_on() {
  read_proxy_on "$1" || return 1
  ! keeps_crashing "$reason" || fail_on "$1"
  [[ $ready == isTrue ]] && kube -n kube-system logs "$pod" >"$WORK/log" 2>/dev/null && grep -qi 'caches are synced' "$WORK/log"
}

fail_on() {
  fail_fixable "kube-proxy does not start on $1 with the new settings: $(explain_pod kube-system "$pod" "$reason")" \
    "Correct or undo the edit of kubernetes.kubeadm.kubeProxy"
}

put_back() {
  local node
  retry 30 quietly kube replace -f "$WORK/old.json" || { echo "Its ConfigMap still has the new ones." && return; }
  for node in "${restarted[@]}"; do delete_proxy_on "$node"; done
  echo "Its old settings are back."
}

lock
step "writing kube-proxy's settings"
kubectl_retrying -n kube-system get configmap kube-proxy -o json
sed '/^ *"resourceVersion": /d' "$WORK/output" >"$WORK/old.json"
record "$FIELD"
UNDO=put_back
printf '%s' "$KUBEADM_CONFIG" >"$WORK/kubeadm.yaml"
quietly direct kubeadm init phase addon kube-proxy --config "$WORK/kubeadm.yaml" ||
  fail_fixable "kubeadm cannot write kube-proxy's settings:" "$(kubeadm_errors)" "Correct that"
for node in "${NODES[@]}"; do
  step "restarting kube-proxy on $node"
  restarted+=("$node")
  delete_proxy_on "$node" || fail_fixable "cannot delete the pod $pod of $node: $(last_output 1)" "Bring that node up"
  retry "$READY_SECONDS" runs_on "$node" || fail_on "$node"
done
UNDO=
