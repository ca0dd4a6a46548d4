#!/bin/bash
# Applies the pod network, as part of admit.
source ../check-pods/daemon-sets.sh

# A node that is down stalls a DaemonSet's own rollout, so the pods are then replaced here.
replace_pods_in_turn() {
  local name id pod generation all=("${NODES[@]}")
  for name in "${all[@]}"; do
    NODES=("$name") checked=()
    choose_nodes
    find_waiting
    while read -r id _ pod generation _; do
      [[ ${generations[$id]:-any} == any || ${generations[$id]} == "$generation" ]] ||
        kubectl_retrying -n "${id%/*}" delete pod "$pod" --ignore-not-found --wait=false
    done < <(awk -v node="$name" '$2 == node' "$WORK/pods")
    await_daemon_sets
    sleep "$STAYS_READY_SECONDS"
    await_daemon_sets
  done
}

# has_new_pod NAMESPACE DEPLOYMENT. Not `rollout status`, which would wait for the pods of a node that is down.
has_new_pod() {
  local template='{{range .items}}{{if .metadata.ownerReferences}}{{(index .metadata.ownerReferences 0).name}} '
  template+='{{index .metadata.annotations "deployment.kubernetes.io/revision"}} {{or .status.readyReplicas 0}} {{.spec.replicas}}{{"\n"}}{{end}}{{end}}'
  kubectl_retrying -n "$1" get replicasets -o "go-template=$template"
  awk -v name="$2" '$1 == name && $2 > newest { newest = $2; works = $3 > 0 || $4 == 0 } END { exit !works }' "$WORK/output"
}

await_network() {
  local i
  kubectl_retrying get nodes -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}'
  if grep -qE 'False|Unknown' "$WORK/output"; then replace_pods_in_turn; else await_daemon_sets; fi
  for i in "${!DEPLOYMENTS[@]}"; do
    step "waiting up to $READY_SECONDS s for ${DEPLOYMENTS_NAME[i]}"
    retry "$READY_SECONDS" has_new_pod "${DEPLOYMENTS_NAMESPACE[i]}" "${DEPLOYMENTS_NAME[i]}" ||
      fail_fixable "no new pod of the pod network's ${DEPLOYMENTS_NAME[i]} is Ready after $READY_SECONDS s. muster status says why" \
        "Correct or undo the edit"
  done
}

apply_network() {
  local i
  step "applying the pod network"
  printf '%s' "$NETWORK_MANIFEST" >"$WORK/network.json"
  record "${NETWORK_BEGUN[@]}"
  retry 30 quietly kube apply --server-side --force-conflicts -f "$WORK/network.json" ||
    fail_fixable "cannot apply the pod network: $(last_output 3)" "Correct its manifest or its options"
  ((${#NODES[@]} == 0)) || await_network
  for i in "${!DROPPED[@]}"; do
    quietly kube -n "${DROPPED_NAMESPACE[i]}" delete "${DROPPED_NAME[i]}" --ignore-not-found --wait=false ||
      grep -q "doesn't have a resource type" "$WORK/output" || fail_fixable "cannot delete ${DROPPED_NAME[i]}: $(last_output 1)" "Delete it"
  done
  record "${NETWORK_FIELDS[@]}"
}
