#!/bin/bash
# How pods are doing, and why.

# pod_lines TEMPLATE KUBECTL_ARGUMENT... prints a line for each pod: what TEMPLATE gives, READY and REASON.
# shellcheck disable=SC2016 # The variables are the template's.
pod_lines() {
  local restarts='{{if $restarts}}after {{$restarts}} restarts {{end}}' waits template
  waits='{{$restarts := .restartCount}}'
  waits+='{{with .state.waiting}}{{.reason}} {{with .message}}{{printf "%q" .}}{{end}} '$restarts'{{end}}'
  waits+='{{with .state.terminated}}{{if ne .reason "Completed"}}{{.reason}} '$restarts'{{end}}{{end}}'
  template="{{range .items}}$1 "
  template+='is{{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{if .metadata.deletionTimestamp}}Going{{end}} '
  template+='{{range .status.conditions}}{{if and (eq .type "PodScheduled") (ne .status "True")}}{{printf "%q" .message}} {{end}}{{end}}'
  template+='{{with .status.reason}}{{.}} {{end}}'
  template+="{{range .status.initContainerStatuses}}$waits{{end}}{{range .status.containerStatuses}}$waits{{end}}"
  template+='{{"\n"}}{{end}}'
  kube get pods -o "go-template=$template" "${@:2}"
}

# daemon_pods [KUBECTL_ARGUMENT...] prints a line for each DaemonSet pod: NAMESPACE/DAEMONSET NODE POD GENERATION READY REASON.
# A pod that is not scheduled yet names its node only in its affinity.
daemon_pods() {
  local template='{{if .metadata.ownerReferences}}'
  template+='{{.metadata.namespace}}/{{(index .metadata.ownerReferences 0).name}} {{or .spec.nodeName (index (index (index '
  template+='.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms 0).matchFields 0).values 0)}}'
  template+='{{else}}- -{{end}} {{.metadata.name}} {{index .metadata.labels "pod-template-generation"}}'
  pod_lines "$template" --all-namespaces --selector pod-template-generation "$@"
}

# keeps_crashing REASON. A pod may crash once or twice while what it needs is starting.
keeps_crashing() {
  [[ $1 =~ after\ ([0-9]+)\ restarts ]] && ((BASH_REMATCH[1] >= 3))
}

# warnings_of NAMESPACE NAME, oldest first.
warnings_of() {
  kube -n "$1" get events --field-selector "type=Warning,involvedObject.name=$2" --sort-by .lastTimestamp \
    -o 'go-template={{range .items}}{{printf "%q\n" .message}}{{end}}' 2>/dev/null | cut -c1-600 || true
}

# last_warning NAMESPACE NAME
last_warning() {
  warnings_of "$1" "$2" | tail -n 1
}

# crash_line NAMESPACE POD: from the log of its first container that has failed.
crash_line() {
  local container statuses='{{range .}}{{if and (not .ready) (or .state.terminated .lastState.terminated)}}{{.name}} {{end}}{{end}}'
  read -r container _ < <(kube -n "$1" get pod "$2" \
    -o "go-template={{with .status.initContainerStatuses}}$statuses{{end}}{{with .status.containerStatuses}}$statuses{{end}}" 2>/dev/null) || true
  [[ -z $container ]] || kube -n "$1" logs "$2" --container "$container" --tail 200 --request-timeout 10s 2>/dev/null | telling_line || true
}

# explain_pod NAMESPACE POD REASON
explain_pod() {
  local warning line
  warning=$(last_warning "$1" "$2") line=$(crash_line "$1" "$2")
  echo "pod $1/$2 is not Ready: ${3:-its readiness probe fails}${warning:+; last warning: $warning}${line:+; its log says: $line}"
}
