#!/bin/bash
# The roll call's part in the production settings. A check that fails goes into `problems`, so that a rerun checks again.
source ../shell/drain.sh
source ../shell/nodes.sh

check_floating_address() {
  local name
  [[ -n $FLOATING ]] || return 0
  step "waiting up to $READY_SECONDS s for the API at $FLOATING"
  ! retry "$READY_SECONDS" quietly kube get --raw /readyz --server "https://$FLOATING:6443" --tls-server-name kubernetes --request-timeout 5s ||
    return 0
  for name in "${FLOATING_FOR[@]}"; do
    : "${problems[$name]:="kubernetes.virtualAddress: the API does not answer at $FLOATING: $(last_output 1). See 'journalctl -u muster-keepalived' on the control planes, then rerun pulumi up."}"
  done
}

# Without one, `kubectl logs` and `exec` fail for that node.
check_kubelet_certificates() {
  local name end=$((SECONDS + READY_SECONDS))
  ((${#SIGNED[@]} > 0)) || return 0
  step "waiting up to $READY_SECONDS s for the kubelets' certificates"
  for name in "${SIGNED[@]}"; do
    [[ -n ${problems[$name]:-} ]] || retry $((end - SECONDS)) quietly kube get --raw "/api/v1/nodes/$name/proxy/healthz" ||
      problems[$name]="$name: its kubelet has no certificate that the API server trusts: $(last_output 1). See \"kubectl get csr\": Muster approves only the node's listed name and address. Then rerun pulumi up."
  done
}

drain_for_maintenance() {
  local i
  for i in "${!RESTING[@]}"; do cordon "${RESTING_NAME[i]}"; done
  for i in "${!RESTING[@]}"; do
    # A node that is down would block a drain for ever.
    [[ -n $(silent_kubelets "${RESTING_ADDRESS[i]}") ]] || drain --force=false "${RESTING_NAME[i]}" "${RESTING_NAME[@]:i}"
    record "${RESTING_FIELD[i]}"
  done
}

take_backup() {
  [[ -n $BACKUP_FIELD ]] || return 0
  step "taking a backup"
  # The backup takes the lock itself.
  exec 9>&-
  quietly bash "$BACKUP_PROGRAM" now || fail_fixable "the backup failed:" "$(last_output 1)" "Correct the settings under backups"
  record "$BACKUP_FIELD"
}
