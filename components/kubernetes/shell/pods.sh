#!/bin/bash

# daemon_pods [KUBECTL_ARGUMENT...] prints a line for each DaemonSet pod: NAMESPACE/DAEMONSET NODE POD GENERATION READY REASON.
# A pod that is not scheduled yet names its node only in its affinity.
daemon_pods() {
  local waits='{{with .state.waiting}}{{.reason}} {{with .message}}{{printf "%q" .}}{{end}} {{end}}'
  waits+='{{with .state.terminated}}{{if ne .reason "Completed"}}{{.reason}} {{end}}{{end}}'
  local template='{{range .items}}{{if .metadata.ownerReferences}}'
  template+='{{.metadata.namespace}}/{{(index .metadata.ownerReferences 0).name}} {{or .spec.nodeName (index (index (index '
  template+='.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms 0).matchFields 0).values 0)}} '
  template+='{{.metadata.name}} {{index .metadata.labels "pod-template-generation"}} '
  template+='is{{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{if .metadata.deletionTimestamp}}Going{{end}} '
  template+='{{range .status.conditions}}{{if and (eq .type "PodScheduled") (ne .status "True")}}{{printf "%q" .message}} {{end}}{{end}}'
  template+='{{with .status.reason}}{{.}} {{end}}'
  template+="{{range .status.initContainerStatuses}}$waits{{end}}{{range .status.containerStatuses}}$waits{{end}}"
  template+='{{"\n"}}{{end}}{{end}}'
  kube get pods --all-namespaces --selector pod-template-generation -o "go-template=$template" "$@"
}

# last_warning NAMESPACE NAME
last_warning() {
  kube -n "$1" get events --field-selector "type=Warning,involvedObject.name=$2" --sort-by .lastTimestamp \
    -o 'go-template={{range .items}}{{printf "%q\n" .message}}{{end}}' 2>/dev/null | tail -n 1 | cut -c1-400 || true
}

# explain_pod NAMESPACE POD REASON
explain_pod() {
  local warning
  warning=$(last_warning "$1" "$2")
  echo "pod $1/$2 is not Ready: ${3:-its readiness probe fails}${warning:+; last warning: $warning}"
}
