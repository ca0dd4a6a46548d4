#!/bin/bash
# Starts a pod on each of the WANTED nodes and on PEER, and reports those that run. A node that fails gets a `fault`.
source ../shell/nodes.sh

OWN_PODS=(-n kube-system --selector "muster/proof=$PURPOSE")
DNS_PODS=(-n kube-system --selector k8s-app=kube-dns)
declare -A pending=() pod_of=() address_of=()
full=()

# blame NODE MESSAGE. PEER is not on trial, so it only drops out.
blame() {
  problems[$1]="$1 (${address_of[$1]:-}): $2"
  unset "pending[$1]"
}

# await CHECK runs it until `pending` is empty. The timeout restarts whenever a node leaves it, and then sets `late`.
await() {
  local name left='' end
  for name in "${WANTED_NAME[@]}" $PEER; do [[ -n ${problems[$name]:-} ]] || pending[$name]=yes; done
  began=$SECONDS
  while ((${#pending[@]} > 0)); do
    if [[ $left != "${#pending[@]}" ]]; then
      left=${#pending[@]} end=$((SECONDS + READY_SECONDS))
      [[ ${!pending[*]} != "$PEER" ]] || end=$((SECONDS + 15))
    fi
    if ((SECONDS < end)); then late=; else late=yes; fi
    "$1"
    ((${#pending[@]} == 0)) || sleep "$((${#pending[@]} / 10)).2"
  done
}

# A system pod that keeps crashing may be minutes from its next try, though the operator has fixed the cause since.
# Its stdin has lines of NAMESPACE POD REASON.
restart_crashed() {
  local namespace pod reason
  while read -r namespace pod reason; do
    if [[ $PURPOSE != up ]] || ! keeps_crashing "$reason"; then continue; fi
    step "restarting pod $namespace/$pod, which keeps crashing"
    kubectl_retrying -n "$namespace" delete pod "$pod" --ignore-not-found --grace-period 0 --force </dev/null
  done
}

# Prints NODE NAMESPACE POD READY REASON for the pods of kube-proxy and of the pod network.
network_pods() {
  local only=() owner node pod ready reason
  ((${#WANTED[@]} > 1)) || only=(--field-selector "spec.nodeName=${WANTED_NAME[0]}")
  daemon_pods "${only[@]}" | while read -r owner node pod _ ready reason; do
    [[ $owner != "$DAEMONSET" && $owner != kube-system/kube-proxy ]] || echo "$node ${owner%/*} $pod $ready $reason"
  done
}

# A pod that starts before the network's own would fail, and the kubelet would take ten seconds to try it again.
check_network_pods() {
  local name node namespace pod ready reason waits
  [[ -z $PEER ]] || unset "pending[$PEER]"
  retry 30 quietly network_pods || fail "cannot list the pods: $(last_output 2). Rerun."
  mv "$WORK/output" "$WORK/pods"
  for name in "${!pending[@]}"; do
    waits=
    while read -r node namespace pod ready reason; do
      [[ $node == "$name" && $ready != isTrue ]] || continue
      waits=yes
      if [[ -z $late ]] && ! keeps_crashing "$reason"; then continue; fi
      blame "$name" "its network does not start: $(explain_pod "$namespace" "$pod" "$reason")"
    done <"$WORK/pods"
    [[ -n $waits ]] || unset "pending[$name]"
  done
}

# A network's pod may be Ready a moment before it serves its node, which it then says in this condition.
networks_serve() {
  local name only=()
  ((${#WANTED[@]} > 1)) || only=(--field-selector "metadata.name=${WANTED_NAME[0]}")
  quietly kube get nodes "${only[@]}" \
    -o 'jsonpath={range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="NetworkUnavailable")].status}{"\n"}{end}' || return 1
  for name in "${WANTED_NAME[@]}"; do [[ -n ${problems[$name]:-} ]] || grep -qxF "$name=False" "$WORK/output" || return 1; done
}

create_pods() {
  local name image manifest
  image=$(direct kubeadm config images list --kubernetes-version "$VERSION" \
    ${IMAGE_REPOSITORY:+--image-repository "$IMAGE_REPOSITORY"} 2>/dev/null | grep '/pause:')
  for name in "${WANTED_NAME[@]}" $PEER; do
    [[ -z ${problems[$name]:-} ]] || continue
    pod_of[$name]=muster-proof-$RUN-${#pod_of[@]}
    manifest=${POD/@NAME@/${pod_of[$name]}}
    manifest=${manifest/@IMAGE@/$image}
    echo "${manifest/@NODE@/$name}"
  done >"$WORK/pods.json"
  [[ ! -s $WORK/pods.json ]] || kubectl_retrying apply --server-side -f "$WORK/pods.json"
}

# A built-in network is known to run by now, so three failures are no accident. Any other may still be starting.
sandbox_keeps_failing() {
  [[ -n $DAEMONSET ]] && ((SECONDS - began > 20)) && (($(warnings_of kube-system "$1" | grep -ci sandbox) >= 3))
}

check_own_pods() {
  local node pod phase ready reason
  retry 30 quietly pod_lines '{{.spec.nodeName}} {{.metadata.name}} {{.status.phase}}' "${OWN_PODS[@]}" ||
    fail "cannot list the pods: $(last_output 2). Rerun."
  mv "$WORK/output" "$WORK/pods"
  for node in "${!pending[@]}"; do
    pod=${pod_of[$node]}
    read -r _ _ phase ready reason < <(grep -F "$node $pod " "$WORK/pods") || phase=Failed reason="it was deleted"
    if [[ $ready == isTrue ]]; then
      unset "pending[$node]"
    elif [[ $reason == OutOfpods* ]]; then
      full+=("$node")
      unset "pending[$node]" "pod_of[$node]"
    elif [[ $phase == Failed || -n $late ]] || sandbox_keeps_failing "$pod"; then
      blame "$node" "no pod can start on it: $(explain_pod kube-system "$pod" "${reason:-Pending}")"
    fi
  done
}

check_logs() {
  local node
  for node in "${!pending[@]}"; do
    if [[ $node == "$PEER" || -z ${pod_of[$node]:-} ]] || quietly kube -n kube-system logs "${pod_of[$node]}" --request-timeout 10s; then
      unset "pending[$node]"
    elif [[ -n $late ]]; then
      blame "$node" "the API server at $ADDRESS cannot read its pods' logs, on TCP port 10250: $(last_output 1)"
    fi
  done
}

dns_pods() {
  pod_lines '{{.metadata.name}} {{or .spec.nodeName "-"}}' "${DNS_PODS[@]}"
}

# The kubelet waits over ten seconds to retry a pod that came before the network, as a new cluster's DNS pods do.
restart_early_dns() {
  local pod reason
  while read -r pod _ _ reason; do
    [[ $reason == ContainerCreating* && $(last_warning kube-system "$pod") == *sandbox* ]] || continue
    quietly kube -n kube-system delete pod "$pod" --wait=false --grace-period 0 --force </dev/null || true
  done < <(dns_pods)
}

# A cluster whose DNS pods have another label is judged by the name lookups alone.
check_dns_pods() {
  local pod node ready reason name may_start='' cause
  retry 30 quietly dns_pods || fail "cannot list the pods: $(last_output 2). Rerun."
  if [[ ! -s $WORK/output ]] || grep -q ' isTrue ' "$WORK/output"; then
    pending=()
    return
  fi
  while read -r pod node ready reason; do keeps_crashing "$reason" || may_start=yes; done <"$WORK/output"
  [[ -z $may_start || -n $late ]] || return 0
  read -r pod node ready reason <"$WORK/output"
  [[ $node != - ]] || node="no node"
  cause="the cluster's DNS does not run, on $node: $(explain_pod kube-system "$pod" "$reason")"
  for name in "${!pending[@]}"; do problems[$name]=$cause; done
  pending=()
}

# running KUBECTL_ARGUMENT... prints NODE ADDRESS CONTAINER for each Ready pod.
running() {
  kubectl_retrying get pods "$@" \
    -o 'jsonpath={range .items[*]}{.spec.nodeName} {.status.podIP} {.status.containerStatuses[?(@.ready==true)].containerID}{"\n"}{end}'
}

for i in "${!WANTED[@]}"; do address_of[${WANTED_NAME[i]}]=${WANTED_ADDRESS[i]}; done
kubectl_retrying delete pods "${OWN_PODS[@]}" --grace-period 0 --force --wait=false
call_the_roll
[[ -z $PEER || -n ${addresses[$PEER]:-} ]] || PEER=
step "waiting up to $READY_SECONDS s for the pod network"
restart_crashed < <(
  network_pods | while read -r node namespace pod _ reason; do
    [[ " ${WANTED_NAME[*]} " != *" $node "* ]] || echo "$namespace $pod $reason"
  done
  dns_pods | sed 's/^/kube-system /'
)
await check_network_pods
[[ -z $DAEMONSET ]] || retry 4 networks_serve || true
step "starting a pod on each node"
create_pods
[[ $PURPOSE != up || -z $DAEMONSET ]] || restart_early_dns
await check_own_pods
await check_logs
step "waiting up to $READY_SECONDS s for the cluster's DNS"
await check_dns_pods
running "${OWN_PODS[@]}"
fact pods <"$WORK/output"
running "${DNS_PODS[@]}"
fact dns-pods <"$WORK/output"
kubectl_retrying -n default get service kubernetes -o 'jsonpath={.spec.clusterIP}'
fact service <"$WORK/output"
printf '%s\n' "${full[@]}" | fact full
for name in "${!problems[@]}"; do redact <<<"${problems[$name]}" | fact "fault-$name"; done
