#!/bin/bash
# Waits until the pods of DAEMONSETS are Ready on NODES.
source ../shell/roster.sh
source ../shell/pods.sh

declare -A checked=() generations=()
waiting=()

# Without a pod network, only Ready nodes can run pods.
choose_nodes() {
  local name
  [[ -z $NO_NETWORK ]] ||
    kubectl_retrying get nodes -o 'go-template={{range .items}}{{.metadata.name}}={{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{"\n"}}{{end}}'
  for name in "${NODES[@]}"; do
    if [[ -z $NO_NETWORK ]] || grep -qxF "$name=True" "$WORK/output"; then checked[$name]=yes; fi
  done
}

# A few nodes are asked for by name, so that an add does not list a large cluster's pods at every poll. The pods with no
# node come first: one that is scheduled meanwhile is then seen twice, and not missed.
list_pods() {
  local node
  if ((${#NODES[@]} > 3)); then
    daemon_pods >"$WORK/pods"
    return
  fi
  : >"$WORK/pods"
  for node in "" "${NODES[@]}"; do daemon_pods --field-selector "spec.nodeName=$node" >>"$WORK/pods" || return 1; done
}

# Fills `waiting` with lines of NODE NAMESPACE NAME REASON. NODE is "-" for a DaemonSet that still lacks a pod.
find_waiting() {
  local id scheduled updated generation strategy node pod ready reason
  local template='{{range .items}}{{.metadata.namespace}}/{{.metadata.name}} '
  template+='{{and (eq (print .metadata.generation) (print .status.observedGeneration)) (ge .status.currentNumberScheduled .status.desiredNumberScheduled)}} '
  template+='{{eq (print (or .status.updatedNumberScheduled 0)) (print .status.desiredNumberScheduled)}} '
  template+='{{index .metadata.annotations "deprecated.daemonset.template.generation"}} {{.spec.updateStrategy.type}}{{"\n"}}{{end}}'
  waiting=() generations=()
  kubectl_retrying get daemonsets --all-namespaces -o "go-template=$template"
  while read -r id scheduled updated generation strategy; do
    [[ " ${DAEMONSETS[*]} " == *" $id "* ]] || continue
    [[ $scheduled == true ]] || waiting+=("- ${id%/*} ${id#*/}")
    # A node that is down stalls a rollout, and nothing waits for such a node.
    if [[ ${#DOWN[@]} == 0 && $strategy == RollingUpdate ]]; then generations[$id]=$generation; else generations[$id]=any; fi
    # After an edit is undone, the pods that it never reached are up to date under their former generation.
    [[ $scheduled != true || $updated != true ]] || generations[$id]=any
  done <"$WORK/output"
  retry 30 list_pods 2>"$WORK/output" || fail "cannot list the pods: $(last_output 2). Rerun pulumi up."
  while read -r id node pod generation ready reason; do
    [[ -n ${generations[$id]:-} && -n ${checked[$node]:-} ]] || continue
    if [[ $ready != isTrue ]]; then
      waiting+=("$node ${id%/*} $pod $reason")
    elif [[ ${generations[$id]} != any && ${generations[$id]} != "$generation" ]]; then
      waiting+=("$node ${id%/*} $pod the rollout has not reached it")
    fi
  done <"$WORK/pods"
}

explain() {
  local item node namespace name reason
  for item in "${waiting[@]:0:20}"; do
    read -r node namespace name reason <<<"$item"
    if [[ $node == - ]]; then
      echo "DaemonSet $namespace/$name cannot create its pods: $(last_warning "$namespace" "$name")"
    else
      echo "$node: $(explain_pod "$namespace" "$name" "$reason")"
    fi
  done
}

# The timeout restarts whenever fewer are waiting, since a rollout goes node by node. It takes two good polls in a row,
# since a DaemonSet's status lags behind a change of its nodes.
await_daemon_sets() {
  local fewest=-1 good=0 end
  step "waiting up to $READY_SECONDS s for the DaemonSet pods of ${#NODES[@]} nodes"
  choose_nodes
  while ((good < 2)); do
    find_waiting
    if ((fewest < 0 || ${#waiting[@]} < fewest)); then fewest=${#waiting[@]} end=$((SECONDS + READY_SECONDS)); fi
    if ((${#waiting[@]} == 0)); then
      good=$((good + 1))
    elif ((SECONDS < end)); then
      good=0
    else
      fail_fixable "DaemonSet pods are not Ready after $READY_SECONDS s:" "$(explain)" "Fix the manifest or the node"
    fi
    # Polls are slower while many are waiting, to spare a busy API server.
    ((good == 2)) || sleep $((1 + (${#waiting[@]} < 40 ? ${#waiting[@]} : 40) / 8))
  done
}
