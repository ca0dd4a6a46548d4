#!/bin/bash
# Applies the pod network, as part of admit.
source ../shell/roster.sh
source ../../shell/download.sh
: "${NETWORK_RECORD?}"

# edit SED_SCRIPT PROOF: upstream's manifest is edited as text, so each edit must be seen to take.
edit() {
  sed -Ei "$1" "$WORK/network.yaml"
  grep -qF -- "$2" "$WORK/network.yaml" || fail "$NETWORK_URL is not the manifest that $NETWORK publishes. Repair the mirror."
}

fetch_network() {
  use_site_proxy
  bypass_proxy "${SITE_SERVERS[@]}"
  fetch "${NETWORK_URL:?}" "$WORK/network.yaml"
  "adapt_${NETWORK:?}"
  [[ -z ${REGISTRY?} ]] || edit "s#(image: )[^/]+/#\\1$REGISTRY/#" "image: $REGISTRY/"
}

adapt_calico() {
  # Upstream's range is 192.168.0.0/16, and its interface the first that it finds.
  local range="- {name: CALICO_IPV4POOL_CIDR, value: \"${PODS_CIDR:?}\"}"
  local interface='- {name: IP_AUTODETECTION_METHOD, value: kubernetes-internal-ip}'
  edit "s#^( *)- name: CLUSTER_TYPE\$#\\1$range\\n\\1$interface\\n&#" "$range"
}

adapt_flannel() {
  edit "s#(\"Network\": )\"[^\"]*\"#\\1\"${PODS_CIDR:?}\"#" "\"Network\": \"$PODS_CIDR\""
  # flannel would take the interface of the default route, which need not have the listed address.
  edit 's#^( *)- name: POD_NAME$#\1- {name: FLANNELD_IFACE, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}\n&#' FLANNELD_IFACE
  # A node needs its network whatever its taints.
  edit 's#effect: NoSchedule#effect: ""#' 'effect: ""'
}

apply_network() {
  step "applying the pod network"
  if [[ -n ${NETWORK_MANIFEST?} ]]; then printf '%s' "$NETWORK_MANIFEST" >"$WORK/network.yaml"; else fetch_network; fi
  retry 30 quietly kube apply --server-side --force-conflicts -f "$WORK/network.yaml" ||
    fail "cannot apply the pod network: $(last_output 3)"$'\n'"Correct its manifest, then rerun pulumi up."
  record "$NETWORK_RECORD"
}
