#!/bin/bash
# Prepares the cluster for the hosts that join in this run, and applies the pod network.
source ../shell/roster.sh
source ./network.sh

# Labelled, so that the roll call revokes it, and any that a killed run left.
register_token() {
  local manifest=$WORK/token.yaml
  printf '%s\n' 'apiVersion: v1' 'kind: Secret' 'type: bootstrap.kubernetes.io/token' \
    "metadata: {name: bootstrap-token-${TOKEN%.*}, namespace: kube-system, labels: {muster/join-token: 'true'}}" \
    "stringData: {token-id: '${TOKEN%.*}', token-secret: '${TOKEN#*.}', expiration: '$(date -u -d '2 hours' +%FT%TZ)'," \
    "  usage-bootstrap-authentication: 'true', auth-extra-groups: 'system:bootstrappers:kubeadm:default-node-token'}" \
    >"$manifest"
  kubectl_retrying apply --server-side -f "$manifest"
}

upload_certificates() {
  printf '%s' "$CERTIFICATES_CONFIG" >"$WORK/kubeadm.yaml"
  quietly direct kubeadm init phase upload-certs --upload-certs --config "$WORK/kubeadm.yaml" ||
    fail "cannot upload the certificates for a new control plane: $(last_output 3)"
}

lock
[[ $(mark cluster) == "$CLUSTER_ID" && $(mark join) == "done" && -f /etc/kubernetes/admin.conf ]] ||
  fail "this stack built a cluster, but no listed control plane has it, and Muster never makes a second CA." \
    "Put a control plane that has it back on the list; if all are lost, use muster restore, or run pulumi destroy and build anew."
step "admitting the new nodes"
create_roster "$ROSTER"
drop_stale_members
record "${FIELDS[@]}"
[[ -z $TOKEN ]] || register_token
[[ -z $CERTIFICATES_CONFIG ]] || upload_certificates
((${#NETWORK_FIELDS[@]} == 0)) || apply_network
