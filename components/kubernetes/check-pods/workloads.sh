#!/bin/bash
# Waits until the Deployments and StatefulSets among WORKLOADS have rolled out, and the Jobs have succeeded.
source ../shell/roster.sh
source ../shell/pods.sh

# By KIND/NAMESPACE/NAME. A state is "failed", or how many pods are still to come.
declare -A states=() revisions=()
# By row of WORKLOADS: for how many polls in a row only nodes that are down have held it.
stalls=()
# By row: since when all its pods are Ready. A container with no readiness probe is Ready for a moment after each crash.
ready_since=()
STAYS_READY_SECONDS=10

record_applied() {
  [[ -z $RECORDS ]] || record "\"applied\":\"${APPLIED[*]}\""
}

key_of() {
  echo "${WORKLOADS_KIND[$1]}/${WORKLOADS_NAMESPACE[$1]}/${WORKLOADS_NAME[$1]}"
}

title_of() {
  echo "${WORKLOADS_KIND[$1]} ${WORKLOADS_NAMESPACE[$1]}/${WORKLOADS_NAME[$1]}"
}

read_workloads() {
  local key revision observed wanted all updated ready held strategy partition conditions lack
  local template='{{range .items}}{{.kind}}/{{.metadata.namespace}}/{{.metadata.name}} {{.metadata.uid}}@{{or .metadata.generation 0}} '
  template+='{{or .status.observedGeneration 0}} {{or .spec.replicas 0}} {{or .status.replicas 0}} {{or .status.updatedReplicas 0}} '
  template+='{{or .status.readyReplicas 0}} {{or .spec.paused .spec.suspend false}} {{or .spec.updateStrategy.type "-"}} '
  template+='{{or .spec.updateStrategy.rollingUpdate.partition 0}} '
  template+='{{range .status.conditions}}{{if eq .status "True"}}:{{.type}}:{{end}}{{end}}{{"\n"}}{{end}}'
  states=()
  kubectl_retrying get deployments,statefulsets,jobs --all-namespaces -o "go-template=$template"
  while read -r key revision observed wanted all updated ready held strategy partition conditions; do
    [[ $revision == *@* ]] || continue
    revisions[$key]=$revision
    if [[ $held == true ]]; then
      lack=0
    elif [[ $key == Job/* ]]; then
      case $conditions in
        *:Complete:*) lack=0 ;;
        *:Failed:*) lack=failed ;;
        *) lack=1 ;;
      esac
    elif ((observed < ${revision#*@})); then
      lack=$((3 * wanted + 1))
    else
      [[ $strategy != OnDelete ]] || partition=$wanted
      lack=$((wanted - partition - updated))
      lack=$(((lack > 0 ? lack : 0) + (wanted > ready ? wanted - ready : 0) + (all > wanted ? all - wanted : 0)))
    fi
    states[$key]=$lack
  done <"$WORK/output"
}

# Only its events tell how a Job ended that has deleted itself.
state_of_missing() {
  local template='{{range .items}}{{.reason}}{{"\n"}}{{end}}'
  case $(kube -n "${WORKLOADS_NAMESPACE[$1]}" get events --sort-by .metadata.creationTimestamp -o "go-template=$template" \
    --field-selector "involvedObject.kind=Job,involvedObject.name=${WORKLOADS_NAME[$1]}" 2>/dev/null |
    grep -E '^(Completed|.*Exceeded|.*FailurePolicy|FailedIndexes)$' | tail -n 1) in
    Completed) echo 0 ;;
    "") echo 1 ;;
    *) echo failed ;;
  esac
}

# Prints a line for each of its pods that is not Ready: NODE POD READY REASON. NODE is "-" until it has one.
unready_pods() {
  local namespace=${WORKLOADS_NAMESPACE[$1]} name=${WORKLOADS_NAME[$1]} kind=${WORKLOADS_KIND[$1]} selector
  selector=job-name=$name
  if [[ $kind != Job ]]; then
    selector=$(kube get --raw "/apis/apps/v1/namespaces/$namespace/${kind,,}s/$name/scale" | grep -oE '"selector":"[^"]+' | cut -d '"' -f 4) || return 0
  fi
  pod_lines '{{or .spec.nodeName "-"}} {{.metadata.name}}' -n "$namespace" --selector "$selector" \
    --field-selector status.phase!=Succeeded | awk '$3 != "isTrue"' || true
}

# Sets DEAD to the names of the nodes that are down, between spaces.
find_dead_nodes() {
  kubectl_retrying get nodes -o 'go-template={{range .items}}{{.metadata.name}} {{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{"\n"}}{{end}}'
  DEAD=" $({ printf '%s\n' "${DOWN[@]}"; awk '$2 != "True" { print $1 }' "$WORK/output"; } | sort -u | xargs) "
}

# Whether each pod that it waits for is on a node that is down, or has found no node while one is down.
waits_for_dead_nodes() {
  local node found=
  [[ -n ${DEAD// /} ]] || return 1
  while read -r node _; do
    [[ $node == - || $DEAD == *" $node "* ]] || return 1
    found=yes
  done < <(unready_pods "$1")
  [[ -n $found ]]
}

explain_workload() {
  local namespace=${WORKLOADS_NAMESPACE[$1]} name=${WORKLOADS_NAME[$1]} node pod reason cause
  read -r node pod _ reason < <(unready_pods "$1" | sort -k 4 -r) || true
  if [[ -n $pod ]]; then
    cause="$(explain_pod "$namespace" "$pod" "$reason")"
    [[ $node == - ]] || cause="on $node, $cause"
  else
    # A Deployment repeats in a condition why its ReplicaSet cannot create pods.
    cause=$(kube -n "$namespace" get "${WORKLOADS_KIND[$1]}" "$name" \
      -o 'jsonpath={.status.conditions[?(@.type=="ReplicaFailure")].message}' 2>/dev/null) || true
    cause=${cause:-$(last_warning "$namespace" "$name")}
  fi
  echo "$(title_of "$1")$2: ${cause:-it has not ended or rolled out yet}"
}

give_up() {
  local i lines=()
  for i in "${@:2:20}"; do lines+=("$(explain_workload "$i" "$1")"); done
  record_applied
  fail_fixable "listed workloads do not work:" "${lines[@]}" \
    "Fix the manifest or delete a failed Job; or raise kubernetes.timeouts.ready, or set kubernetes.checks.workloads: false"
}

# Sets `rows` to the workloads that this run has changed. Any other that does not work gets a warning.
pass_over_unchanged() {
  local i key
  rows=()
  : >"$WORK/warnings"
  [[ ${WORKLOADS_UNLESS[*]-} != *@* ]] || read_workloads
  for i in "${!WORKLOADS[@]}"; do
    key=$(key_of "$i")
    if [[ ${WORKLOADS_UNLESS[i]} == "${revisions[$key]:-none}" ]]; then
      [[ ${states[$key]} == 0 ]] || explain_workload "$i" ", which this run does not change" >>"$WORK/warnings"
      APPLIED+=("${WORKLOADS_DIGEST[i]}")
    else
      rows+=("$i")
    fi
  done
}

# The timeout restarts whenever fewer pods are still to come.
await_workloads() {
  local i key state lacking grace end fewest=-1 left failed
  step "waiting up to $READY_SECONDS s for ${#rows[@]} listed workloads"
  while ((${#rows[@]} > 0)); do
    read_workloads
    find_dead_nodes
    left=() failed=() lacking=0 grace=0
    for i in "${rows[@]}"; do
      key=$(key_of "$i")
      state=${states[$key]:-$(state_of_missing "$i")}
      if [[ $state == 0 ]]; then : "${ready_since[i]:=$SECONDS}"; else ready_since[i]=; fi
      if [[ $state == 0 ]]; then
        if [[ $key == Job/* ]] || ((SECONDS - ready_since[i] >= STAYS_READY_SECONDS)); then
          APPLIED+=("${WORKLOADS_DIGEST[i]}")
        else
          left+=("$i") grace=$((2 * STAYS_READY_SECONDS))
        fi
      elif [[ $state == failed ]]; then
        failed+=("$i")
      else
        if waits_for_dead_nodes "$i"; then stalls[i]=$((${stalls[i]:-0} + 1)); else stalls[i]=0; fi
        if ((stalls[i] < 5)); then
          left+=("$i") lacking=$((lacking + state))
        else
          explain_workload "$i" " is not waited for, since these nodes are not Ready:${DEAD% }" >>"$WORK/warnings"
        fi
      fi
    done
    ((${#failed[@]} == 0)) || give_up " has failed" "${failed[@]}"
    rows=("${left[@]}")
    ((${#rows[@]} > 0)) || break
    if ((fewest < 0 || lacking < fewest)); then fewest=$lacking end=$((SECONDS + READY_SECONDS)); fi
    ((SECONDS < end + grace)) || give_up " made no progress for $READY_SECONDS s" "${rows[@]}"
    sleep 1
  done
  record_applied
}
