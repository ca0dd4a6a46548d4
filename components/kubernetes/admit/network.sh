#!/bin/bash
# Applies the pod network, as part of admit.
source ../../shell/download.sh
# shellcheck disable=SC1090
for file in ./networks/*.sh; do source "$file"; done

# edit SED_SCRIPT PROOF: upstream's manifest is edited as text, so PROOF must be in the result.
edit() {
  sed -Ei "$1" "$WORK/network.yaml"
  grep -qF -- "$2" "$WORK/network.yaml" || fail "$NETWORK_URL is not the manifest that $NETWORK publishes. Repair the mirror."
}

fetch_network() {
  use_site_proxy
  fetch "$NETWORK_URL" "$WORK/network.yaml"
  "adapt_$NETWORK"
  [[ -z $REGISTRY ]] || edit "s#(image: )[^/]+/#\\1$REGISTRY/#" "image: $REGISTRY/"
}

apply_network() {
  step "applying the pod network"
  if [[ -n $NETWORK_MANIFEST ]]; then printf '%s' "$NETWORK_MANIFEST" >"$WORK/network.yaml"; else fetch_network; fi
  retry 30 quietly kube apply --server-side --force-conflicts -f "$WORK/network.yaml" ||
    fail_fixable "cannot apply the pod network: $(last_output 3)" "Correct its manifest"
  record "$NETWORK_RECORD"
}
