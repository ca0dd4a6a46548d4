#!/bin/bash
# Applies the pod network, as part of admit.
source ./shell/roster.sh
source ./shell/download.sh
: "${NETWORK_RECORD?}"

# edit SED_SCRIPT PROOF: upstream's manifest is edited as text, so each edit must be seen to take.
edit() {
  sed -Ei "$1" "$WORK/network.yaml"
  grep -qF -- "$2" "$WORK/network.yaml" || fail "$FLANNEL_URL is not the manifest that flannel publishes. Repair the mirror."
}

adapt_flannel() {
  fetch "${FLANNEL_URL:?}" "$WORK/network.yaml"
  edit "s#(\"Network\": )\"[^\"]*\"#\\1\"${PODS_CIDR:?}\"#" "\"Network\": \"$PODS_CIDR\""
  # flannel would take the interface of the default route, which need not have the listed address.
  edit 's#^( *)- name: POD_NAME$#\1- {name: FLANNELD_IFACE, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}\n&#' FLANNELD_IFACE
  # A node needs its network whatever its taints.
  edit 's#effect: NoSchedule#effect: ""#' 'effect: ""'
  [[ -z ${REGISTRY?} ]] || edit "s#(image: )[^/]+/#\\1$REGISTRY/#" "image: $REGISTRY/"
}

apply_network() {
  step "applying the pod network"
  if [[ -n ${NETWORK_MANIFEST?} ]]; then printf '%s' "$NETWORK_MANIFEST" >"$WORK/network.yaml"; else adapt_flannel; fi
  retry 30 quietly kube apply --server-side --force-conflicts -f "$WORK/network.yaml" ||
    fail "cannot apply the pod network: $(said 3)"$'\n'"Correct its manifest, then rerun pulumi up."
  record "$NETWORK_RECORD"
}
