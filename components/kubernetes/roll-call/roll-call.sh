#!/bin/bash
# Compares the wanted nodes with the live ones, by exact name and address, and brings the roster up to date.
# Each item of these arrays opens with a node's name:
#   WANTED   NAME ADDRESS, for every listed node that is not held back
#   AWAITED  NAME, for those that must be Ready
#   API_SERVERS  NAME, for those among them whose API server must be ready too
#   FAILED   NAME MESSAGE, for those whose own scripts failed in this run
#   LABELS, TAINTS  NAME ARGUMENT...
#   CORDONED NAME, for those that an earlier run left cordoned
#   ENTRIES  NAME FIELD, to record for a node that passes
#   LEAVING  NAME ADDRESS etcd|-
# NOTES holds the fields to record in any case, and CLOSING those to record once every node has passed.
source ../shell/drain.sh
source ../shell/pods.sh
: "${READY_SECONDS:?}" "${NO_NETWORK?}"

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

serves_if_it_must() {
  [[ " ${API_SERVERS[*]} " == *" $1 "* ]] || return 0
  local address=${addresses[$1]#at=}
  ADDRESS=${address%%=*} api_answers
}

is_ready() {
  [[ ${states[$1]:-} == True* || (-n $NO_NETWORK && ${states[$1]:-} == *NetworkReady=false*) ]] && serves_if_it_must "$1"
}

is_ready_now() {
  read_nodes "$1"
  is_ready "$1"
}

# Only one late node is polled, since a large cluster is dear to list. All are read again once it is Ready.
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
  if serves_if_it_must "$1"; then echo "${states[$1]##*NotReady }"; else echo "its API server says: $(last_output 2)"; fi
  # shellcheck disable=SC2119 # Its arguments are optional.
  daemon_pods | while read -r owner node pod _ ready reason; do
    [[ $node != "$1" || $ready == isTrue ]] || echo "  $(explain_pod "${owner%/*}" "$pod" "$reason")"
  done
}

call_the_roll() {
  local item name address who
  step "waiting for ${#AWAITED[@]} of ${#WANTED[@]} nodes"
  for item in "${FAILED[@]}"; do problems[${item%% *}]=${item#* }; done
  await_nodes
  for item in "${WANTED[@]}"; do
    read -r name address <<<"$item"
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

# edit_nodes label|taint ITEM... Nodes with the same edits share one call.
edit_nodes() {
  local item edits words
  local -A nodes=()
  for item in "${@:2}"; do [[ -n ${problems[${item%% *}]:-} ]] || nodes[${item#* }]+="${item%% *} "; done
  for edits in "${!nodes[@]}"; do
    read -ra words <<<"${nodes[$edits]}$edits"
    kubectl_retrying "$1" node "${words[@]}" --overwrite
  done
}

record_members() {
  local item fields=("${NOTES[@]}")
  for item in "${ENTRIES[@]}"; do [[ -n ${problems[${item%% *}]:-} ]] || fields+=("${item#* }"); done
  record "${fields[@]}"
}

close_the_door() {
  kubectl_retrying -n kube-system delete secrets --selector muster/join-token --wait=false
  kubectl_retrying -n kube-system delete secret kubeadm-certs --ignore-not-found --wait=false
}

remove_hosts() {
  local item name address
  local -A drainable=()
  [[ " ${LEAVING[*]} " != *" etcd "* ]] || before_control_planes_change
  # All are cordoned first, so that no pod moves twice. A node that is down would hold a drain for ever.
  for item in "${LEAVING[@]}"; do
    read -r name address _ <<<"$item"
    if [[ -z ${addresses[$name]:-} || -n $(silent_kubelets "$address") ]]; then continue; fi
    drainable[$name]=yes
    cordon "$name"
  done
  for item in "${LEAVING[@]}"; do
    name=${item%% *}
    [[ -z ${drainable[$name]:-} ]] || drain --force "$name" "${!drainable[@]}"
    step "removing $name"
    drop_nodes "$item"
    record "\"host.$name\":null" "\"pods.$name\":null"
  done
}

lock
call_the_roll
step "updating labels, taints and the roster"
edit_nodes label "${LABELS[@]}"
edit_nodes taint "${TAINTS[@]}"
for name in "${CORDONED[@]}"; do lift_cordon "$name"; done
record_members
close_the_door
# No node leaves while its replacement may be among the failures.
((${#problems[@]} == 0)) || fail "the roll call failed for ${#problems[@]} of ${#WANTED[@]} nodes:$(printf '\n%s' "${problems[@]}")"
record "${CLOSING[@]}"
remove_hosts
