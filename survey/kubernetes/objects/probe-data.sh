#!/bin/bash
# What a run could lose with the objects that it deletes or replaces. Changes nothing.
source ./probe-objects.sh

probe_data() {
  kube_fact data get namespaces,persistentvolumeclaims,persistentvolumes,customresourcedefinitions --all-namespaces \
    -o "go-template=$EACH_OBJECT"
  kube_fact volumes get --raw /api/v1/persistentvolumes
  ((${#STORAGE[@]} == 0)) || try_storage "${STORAGE[@]}" || find_immutable
  [[ -z $FIND_DECLARED ]] || all_declared
}

try_storage() {
  printf '%s\n' "$@" >"$WORK/storage.json"
  quietly kube apply --server-side --force-conflicts --field-manager muster --dry-run=server -f "$WORK/storage.json"
}

find_immutable() {
  local i
  for i in "${!STORAGE[@]}"; do
    try_storage "${STORAGE[i]}" || ! grep -q 'is immutable' "$WORK/output" || fact "immutable-$i" <<<yes
  done
}

# A controller may copy its owner's annotations. An API that is down fails the first call, which still prints the others.
all_declared() {
  local kinds template='{{range .items}}{{if and .metadata.annotations (not .metadata.ownerReferences)}}'
  template+='{{if index .metadata.annotations "muster/declared"}}{{template "one" .}}{{end}}{{end}}{{end}}'
  kinds=$(kube api-resources --verbs list,delete -o name 2>/dev/null | grep -vE '^events(\.|$)' | paste -sd ,) || true
  kube get "$kinds" --all-namespaces -o "go-template=$ONE_OBJECT$template" >"$WORK/declared" 2>/dev/null || return 0
  fact all-declared <"$WORK/declared"
}
