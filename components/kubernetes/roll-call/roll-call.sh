#!/bin/bash
# Compares the wanted nodes with the live ones, by exact name and address, and brings the roster up to date.
source ../shell/drain.sh
source ../shell/pods.sh

declare -A addresses=() states=() problems=()

# read_nodes [NAME]: all of them, or only that one.
read_nodes() {
  local name address state template='{{range .items}}{{.metadata.name}} '
  template+='at{{range .status.addresses}}{{if eq .type "InternalIP"}}={{.address}}={{end}}{{end}} '
  template+='{{range .spec.taints}}{{if eq .key "node.kubernetes.io/not-ready"}}NotReady {{end}}{{end}}'
  template+='{{range .status.conditions}}{{if eq .type "Ready"}}{{.status}} {{printf "%q" .message}}{{end}}{{end}}{{"\n"}}{{end}}'
  kubectl_retrying get nodes ${1:+--field-selector "metadata.name=$1"} -o "go-template=$template"
  if (($# == 0)); then addresses=() states=(); else states[$1]=; fi
  while read -r name address state; do
    addresses[$name]=$address states[$name]=$state
  done <"$WORK/output"
}

api_ready_if_needed() {
  [[ " ${API_SERVERS[*]} " == *" $1 "* ]] || return 0
  local address=${addresses[$1]#at=}
  ADDRESS=${address%%=*} api_answers
}

is_ready() {
  [[ ${states[$1]:-} == True* || (-n $NO_NETWORK && ${states[$1]:-} == *NetworkReady=false*) ]] && api_ready_if_needed "$1"
}

is_ready_now() {
  read_nodes "$1"
  is_ready "$1"
}

# Only one late node is polled, since a large cluster is slow to list. All are read again once it is Ready.
await_nodes() {
  local name late end=$((SECONDS + READY_SECONDS))
  while true; do
    read_nodes
    late=
    for name in "${AWAITED[@]}"; do [[ -n ${problems[$name]:-} ]] || is_ready "$name" || late=$name; done
    if [[ -z $late ]] || ((SECONDS >= end)); then return; fi
    retry $((end - SECONDS)) is_ready_now "$late" || true
  done
}

why_not_ready() {
  local owner node pod ready reason
  if api_ready_if_needed "$1"; then echo "${states[$1]##*NotReady }"; else echo "its API server says: $(last_output 2)"; fi
  # shellcheck disable=SC2119 # Its arguments are optional.
  daemon_pods | while read -r owner node pod _ ready reason; do
    [[ $node != "$1" || $ready == isTrue ]] || echo "  $(explain_pod "${owner%/*}" "$pod" "$reason")"
  done
}

call_the_roll() {
  local i name address who
  step "waiting for ${#AWAITED[@]} of ${#WANTED[@]} nodes"
  for i in "${!FAILED[@]}"; do problems[${FAILED_NAME[i]}]=${FAILED_MESSAGE[i]}; done
  await_nodes
  for i in "${!WANTED[@]}"; do
    name=${WANTED_NAME[i]} address=${WANTED_ADDRESS[i]}
    who="$name ($address)"
    if [[ -n ${problems[$name]:-} ]]; then
      continue
    elif [[ -z ${addresses[$name]:-} ]]; then
      problems[$name]="$who: is not in the cluster. See \"journalctl -u kubelet\" on it, then rerun pulumi up."
    elif [[ ${addresses[$name]} != *"=$address="* ]]; then
      problems[$name]="$who: its Node has another address. Remove any --node-ip from its kubelet, then rerun pulumi up."
    elif [[ " ${AWAITED[*]} " == *" $name "* ]] && ! is_ready "$name"; then
      problems[$name]="$who: is not Ready after $READY_SECONDS s: $(why_not_ready "$name")"$'\n'"Fix that, then rerun pulumi up."
    fi
  done
}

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

lock
call_the_roll
step "updating labels, taints and the roster"
edit_nodes
for name in "${CORDONED[@]}"; do lift_cordon "$name"; done
record_members
revoke_join_credentials
# No node is removed after a failure, since its replacement may be what failed.
((${#problems[@]} == 0)) || fail "the roll call failed for ${#problems[@]} of ${#WANTED[@]} nodes:$(printf '\n%s' "${problems[@]}")"
record "${CLOSING[@]}"
remove_nodes
