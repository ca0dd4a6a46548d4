#!/bin/bash
# Compares the wanted nodes with the live ones, by exact name and address, and brings the roster up to date.
source ../shell/drain.sh
source ../shell/nodes.sh
source ./production.sh

# Nodes with the same edits share one call.
edit_nodes() {
  local i edit words names
  local -A nodes=()
  for i in "${!EDITS[@]}"; do
    edit=${EDITS_VERB[i]}$'\n'${EDITS_ARGUMENTS[i]}
    [[ -n ${problems[${EDITS_NAME[i]}]:-} ]] || nodes[$edit]+="${EDITS_NAME[i]} "
  done
  for edit in "${!nodes[@]}"; do
    mapfile -t words <<<"$edit"
    read -ra names <<<"${nodes[$edit]}"
    kubectl_retrying "${words[0]}" node "${names[@]}" "${words[@]:1}" --overwrite
  done
}

record_members() {
  local i fields=("${NOTES[@]}")
  for i in "${!ENTRIES[@]}"; do [[ -n ${problems[${ENTRIES_NAME[i]}]:-} ]] || fields+=("${ENTRIES_FIELD[i]}"); done
  record "${fields[@]}"
}

revoke_join_credentials() {
  kubectl_retrying -n kube-system delete secrets --selector muster/join-token --wait=false
  kubectl_retrying -n kube-system delete secret kubeadm-certs --ignore-not-found --wait=false
}

remove_nodes() {
  local i name
  local -A drainable=()
  snapshot_if_asked
  # All are cordoned first, so that no pod moves twice. A node that is down would block a drain for ever.
  for i in "${!LEAVING[@]}"; do
    name=${LEAVING_NAME[i]}
    if [[ -z ${addresses[$name]:-} || -n $(silent_kubelets "${LEAVING_ADDRESS[i]}") ]]; then continue; fi
    drainable[$name]=yes
    cordon "$name"
  done
  for i in "${!LEAVING[@]}"; do
    name=${LEAVING_NAME[i]}
    [[ -z ${drainable[$name]:-} ]] || drain --force "$name" "${!drainable[@]}"
    step "removing $name"
    drop_node "$name" "${LEAVING_ADDRESS[i]}" "${LEAVING_HAS_ETCD[i]}"
    record "${LEAVING_FIELD[i]}"
  done
}

# A fault of the whole cluster is the same message for every node.
list_problems() {
  local message
  local -A listed=()
  for message in "${problems[@]}"; do
    [[ -n ${listed[$message]:-} ]] || printf '\n%s' "$message"
    listed[$message]=yes
  done
}

lock
for i in "${!FAILED[@]}"; do problems[${FAILED_NAME[i]}]=${FAILED_MESSAGE[i]}; done
call_the_roll
check_floating_address
check_kubelet_certificates
step "updating labels, taints and the roster"
edit_nodes
for name in "${CORDONED[@]}"; do lift_cordon "$name"; done
record_members
revoke_join_credentials
# No node is removed after a failure, since its replacement may be what failed.
((${#problems[@]} == 0)) || fail "the roll call failed for ${#problems[@]} of ${#WANTED[@]} nodes:$(list_problems)"
record "${CLOSING[@]}"
remove_nodes
drain_for_maintenance
take_backup
