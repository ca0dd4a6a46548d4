#!/bin/bash
# Sees whether a change of endpoints reaches every node's routes at once. A "no" may also mean that it cannot tell.
source ../../../survey/kubernetes/node.sh

# last_syncs URL... prints when each kube-proxy last wrote its rules. Older ones give only a time that is always the present.
last_syncs() {
  direct curl --silent --fail-early --max-time 1 "$@" | grep -oE '"IPv4":\{"lastUpdated":"[^"]+' |
    awk -v count=$# '{ print NR, $0 } END { exit NR != count }'
}

# The slice has no Service and no address, so it routes nothing. Its owner does not exist, so the controller manager
# deletes it as soon as one is elected.
create_empty_slice() {
  printf '%s\n' 'apiVersion: discovery.k8s.io/v1' 'kind: EndpointSlice' 'addressType: IPv4' 'endpoints: []' \
    "metadata: {name: '$1', labels: {kubernetes.io/service-name: muster-drain}, ownerReferences: [{apiVersion: v1," \
    "  kind: ConfigMap, name: muster-drain, uid: 00000000-0000-0000-0000-000000000000}]}" >"$WORK/slice.yaml"
  quietly kube -n kube-system create --validate=false -f "$WORK/slice.yaml"
}

# was_noticed SLICE URL...
was_noticed() {
  last_syncs "${@:2}" >"$WORK/syncs" && ! grep -qxFf "$WORK/syncs-before" "$WORK/syncs" &&
    quietly kube -n kube-system get endpointslice "$1" --ignore-not-found -o name && [[ ! -s $WORK/output ]]
}

# routes_follow_at_once NODE. It tries twice, since kube-proxy may also sync by itself.
routes_follow_at_once() {
  local urls slice=muster-drain-$1
  quietly kube -n kube-system rollout status daemonset kube-proxy --watch=false && grep -q 'successfully' "$WORK/output" &&
    quietly kube -n kube-system get pods --selector k8s-app=kube-proxy \
      -o 'jsonpath={range .items[*]}http://{.status.hostIP}:10256/healthz{"\n"}{end}' || return 1
  mapfile -t urls < <(grep '^http:' "$WORK/output")
  for _ in 1 2; do
    last_syncs "${urls[@]}" >"$WORK/syncs-before" &&
      create_empty_slice "$slice" && retry 2 was_noticed "$slice" "${urls[@]}" || return 1
  done
}
