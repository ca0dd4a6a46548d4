#!/bin/bash
# The cluster's objects, from a control plane. Changes nothing.
source ../node.sh

# kube_fact FACT ARGUMENT...
kube_fact() {
  kube "${@:2}" >"$WORK/answer" 2>"$WORK/output" || fail "cannot read the cluster's $1: $(last_output 2). Rerun when its API is well."
  fact "$1" <"$WORK/answer"
}

# Defines the template "one", which prints an object as a JSON list.
ONE_OBJECT='{{define "one"}}{{printf "[%q,%q,%q,%q," .apiVersion .kind (or .metadata.namespace "") .metadata.name}}'
ONE_OBJECT+='{{with .metadata.annotations}}{{printf "%q,%q" (or (index . "muster/declared") "") (or (index . "muster/created") "")}}'
ONE_OBJECT+='{{else}}"",""{{end}},"{{.metadata.creationTimestamp}}","{{or .metadata.deletionTimestamp ""}}","{{.metadata.uid}}@{{or .metadata.generation 0}}"]{{"\n"}}{{end}}'
EACH_OBJECT=$ONE_OBJECT'{{if eq .kind "List"}}{{range .items}}{{template "one" .}}{{end}}{{else}}{{template "one" .}}{{end}}'

# An object that is not reported is created again, so a failed lookup is reported as a doubt. An unknown kind is not
# one: without its definition, the object cannot exist.
probe_objects() {
  local i names
  for i in "${!OBJECTS[@]}"; do
    mapfile -t names <<<"${OBJECTS_NAMES[i]}"
    kube get --ignore-not-found -o "go-template=$EACH_OBJECT" "--namespace=${OBJECTS_NAMESPACE[i]}" -- "${names[@]}" \
      >>"$WORK/objects" 2>"$WORK/output" ||
      grep -q "doesn't have a resource type" "$WORK/output" || last_output 1 | fact "doubt-$i"
  done
  fact objects <"$WORK/objects"
}
