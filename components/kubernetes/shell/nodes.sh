#!/bin/bash
# Waits for nodes to be Ready. `call_the_roll` puts a message in `problems` for each that is missing or late.
source ./roster.sh
source ./pods.sh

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
  step "waiting up to $READY_SECONDS s for ${#AWAITED[@]} of ${#WANTED[@]} nodes"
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
