#!/bin/bash
# Writes every Secret again, so that etcd has it under the key that the API servers now write with.
source ../shell/roster.sh

# One that someone changed or deleted meanwhile needs no rewriting.
rewrite_namespace() {
  kube -n "$1" get secrets -o json >"$WORK/secrets" 2>"$WORK/output" || return 1
  grep -q '"kind": "Secret"' "$WORK/secrets" || return 0
  kube replace --validate=false -f - <"$WORK/secrets" >/dev/null 2>"$WORK/output" && return
  ! grep -qvE '^Error from server \((Conflict|NotFound)\)|^Warning: ' "$WORK/output"
}

lock
step "rewriting every Secret"
kubectl_retrying get secrets --all-namespaces --no-headers
mapfile -t namespaces < <(awk '!/^(No resources|Warning:) / { print $1 }' "$WORK/output" | sort -u)
for namespace in "${namespaces[@]}"; do
  # Clearing a namespace's finalizers leaves its Secrets in etcd, where nothing can write them.
  kubectl_retrying get namespace "$namespace" --ignore-not-found -o name
  [[ -s $WORK/output || -z $(kube -n "$namespace" get secrets -o name) ]] ||
    fail_fixable "the namespace $namespace is gone, but its Secrets are not, so the old key stays. Delete them or create it again"
  retry 60 rewrite_namespace "$namespace" ||
    fail_fixable "cannot rewrite the Secrets of the namespace $namespace, so the old key stays: $(last_output 2)" "Fix that"
done
