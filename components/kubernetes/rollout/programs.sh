#!/bin/bash
# Runs and restarts a node's own programs during its update, and tells when they are back.
source ../shell/kubeadm.sh
source ../../shell/bundle.sh
source ../../shell/files.sh
source ../../shell/services.sh

# Runs the kubeadm of VERSION.
staged_kubeadm() {
  stage kubeadm
  quietly direct "$STAGED/kubeadm" "$@" ||
    fail_fixable "kubeadm $1 $2 failed:" "$(kubeadm_errors; crashed_components)" "Fix that"
}

kubeadm_upgrade() {
  staged_kubeadm upgrade "$@" ${IGNORED_ERRORS:+--ignore-preflight-errors "$IGNORED_ERRORS"} \
    ${KUBELET_PATCH:+--patches "$PATCHES_PATH"}
  drop_old_copies
}

# kubeadm copies all of etcd's data before it restarts etcd, and deletes no copy. This keeps the newest of each kind.
drop_old_copies() {
  local kind
  for kind in backup-etcd backup-manifests kubelet-config; do
    find /etc/kubernetes/tmp -maxdepth 1 -name "kubeadm-$kind*" -printf '%T@ %p\n' 2>/dev/null | sort -n | head -n -1 |
      cut -d ' ' -f 2- | xargs -r -d '\n' rm -rf || true
  done
}

# It makes this socket anew after every step of its start that a bad setting can fail.
has_started_its_parts() {
  [[ /var/lib/kubelet/device-plugins/kubelet.sock -nt $WORK/restarted ]]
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
  touch "$WORK/restarted"
  run_service kubelet restart
  retry 60 quietly direct curl --silent --fail --max-time 2 http://127.0.0.1:10248/healthz || service_failed kubelet
  # It answers before it has started all its parts, and a bad setting can still end it.
  started=$(systemctl show --property InvocationID --property SubState kubelet)
  retry 4 has_started_its_parts || true
  sleep "$PROBING_SECONDS"
  [[ $started == *SubState=running* && $(systemctl show --property InvocationID --property SubState kubelet) == "$started" ]] || service_failed kubelet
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

await_control_plane() {
  retry 300 api_answers || fail "its API server has not returned: $(last_output 2; crashed_components). See \"crictl ps -a\" on it."
  retry "$READY_SECONDS" own_pods_are_ready ||
    fail "its control plane is not Ready: $(last_output 4 | xargs; crashed_components). See \"crictl ps -a\" and \"crictl logs\" on it, then correct or undo the edit."
}

newest_container() {
  crictl ps --all --quiet --name "^$1\$" --label io.kubernetes.pod.namespace=kube-system | sed -n 1p
}
