#!/bin/bash
# Reports what this host's kubeadm has against KUBEADM_CONFIG. Changes nothing.
source ./node.sh

STEP="checking the settings under kubernetes.kubeadm"
printf '%s' "$KUBEADM_CONFIG" >"$WORK/kubeadm.yaml"
# Every version reads the file strictly for this command, and only warns of an unknown field.
direct kubeadm config images list --config "$WORK/kubeadm.yaml" >/dev/null 2>"$WORK/output" ||
  { grep -vE '^([WI][0-9]{4} |To see the stack trace|$)' "$WORK/output" || true; } | tail -n 3 | cut -c1-500 | redact | fact rejection
if grep -F 'unknown field' "$WORK/output" >"$WORK/unknown"; then
  fact unknown <"$WORK/unknown"
  # Go keeps the name of each field in the program.
  { grep -aoE 'json:"[a-zA-Z0-9]+' "$(command -v kubeadm)" || true; } | cut -c7- | sort -u | fact fields
fi
