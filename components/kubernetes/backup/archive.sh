#!/bin/bash
# A backup is a .tar.gz of backup.json, the keys that a cluster cannot be rebuilt without, and etcd's data.
# shellcheck disable=SC2034 # UNDO is called after a failure.
source ../shell/snapshot.sh

FOLDER=/var/lib/muster-backup

describe_backup() {
  local version reading
  kubectl_retrying -n kube-system get configmap muster-roster --ignore-not-found -o 'jsonpath={.data.reading}'
  reading=$(grep -xE '[0-9]+' "$WORK/output") || reading=1
  kubectl_retrying -n kube-system get configmap kubeadm-config -o 'jsonpath={.data.ClusterConfiguration}'
  version=$(sed -n 's/^kubernetesVersion: //p' "$WORK/output")
  printf '{"format": 2, "taken": "%s", "version": "%s", "reading": %s, "identity": {"id": "%s", "project": "%s", "stack": "%s"}%s}\n' \
    "$(date -u +%FT%TZ)" "$version" "$reading" "$(mark cluster)" "$(mark project)" "$(mark stack)" "${INHERITED:+, \"inherited\": $INHERITED}"
}

# Under the lock, so that the keys for Secrets are those of the snapshot. It is held no longer, since a run waits for it.
gather() {
  local keys=(pki/{ca,front-proxy-ca}.{crt,key} pki/sa.{pub,key})
  lock
  step "taking a snapshot of etcd"
  if is_stacked; then keys+=(pki/etcd/ca.{crt,key}); fi
  [[ ! -f $ENCRYPTION_CONFIG ]] || keys+=("pki/${ENCRYPTION_CONFIG##*/}")
  describe_backup >"$1/backup.json"
  (cd /etc/kubernetes && cp -p --parents "${keys[@]}" "$1")
  snapshot "$1/etcd.db"
  exec 9>&-
}

# Sets ARCHIVE. It is a file, so that one which broke off is never taken for a backup.
make_archive() {
  local seal=(cat)
  [[ -z $RECIPIENT ]] || seal=(age --recipient "$RECIPIENT")
  has "${seal[0]}" || fail "lacks age, which encrypts a backup. Run pulumi up."
  install -d -m 711 "$FOLDER"
  # What a killed one left.
  find "$FOLDER" -mindepth 1 -maxdepth 1 -mmin +360 -exec rm -rf {} +
  OWN=$(mktemp -d -p "$FOLDER") ARCHIVE=$OWN/archive UNDO=discard
  gather "$OWN"
  step "packing the backup"
  tar -cf - -C "$OWN" backup.json pki etcd.db | gzip -1 | "${seal[@]}" >"$ARCHIVE"
  rm -r "$OWN"/{backup.json,pki,etcd.db}
}

discard() {
  rm -rf "$OWN"
}
