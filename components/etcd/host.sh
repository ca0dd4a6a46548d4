#!/bin/bash
# Makes a host a member of the separate etcd.
source ./members.sh
source ../shell/files.sh
source ../shell/packages.sh
source ../shell/services.sh
source ../shell/security.sh

peer=https://$ADDRESS:2380

write_pki() {
  local i
  install -d -m 700 "$STATE/pki"
  for i in "${!PKI[@]}"; do put "$STATE/pki/${PKI_PATH[i]}" "${PKI_TEXT[i]}" 600; done
}

install_etcd() {
  use_site_proxy
  need_packages curl tar gzip cmp ip
  open_firewall
  install_programs
  put /etc/systemd/system/muster-etcd.service "$UNIT"
  systemctl daemon-reload
}

# run_etcd new|existing INITIAL_CLUSTER
run_etcd() {
  local kind
  {
    printf 'ETCD_%s\n' "NAME=$MEMBER" "DATA_DIR=$ETCD_DATA" "INITIAL_CLUSTER_STATE=$1" "INITIAL_CLUSTER=$2" \
      "INITIAL_CLUSTER_TOKEN=$CLUSTER_ID" {LISTEN,ADVERTISE}"_CLIENT_URLS=https://$ADDRESS:2379" \
      {LISTEN,INITIAL_ADVERTISE}"_PEER_URLS=$peer"
    for kind in ETCD ETCD_PEER; do
      printf '%s\n' "$kind"_{CLIENT_CERT_AUTH=true,"TRUSTED_CA_FILE=$STATE/pki/ca.crt"} \
        "$kind"_{"CERT_FILE=$STATE/pki/member.crt","KEY_FILE=$STATE/pki/member.key"}
    done
  } >"$STATE/etcd.env"
  touch /run/muster-etcd-joining
  run_service muster-etcd restart
}

restore_archive() {
  local folder=$ETCD_DATA/restore
  stage etcd
  mkdir "$folder"
  quietly tar -xzf "$ARCHIVE" -C "$folder" etcd.db || fail "cannot unpack the backup: $(last_output 1). Check that $ETCD_DATA has room."
  rm -r "${ARCHIVE%/*}"
  rmdir "${ARCHIVE%/*/*}" || true
  # The revision is bumped, so that kubelets which saw later ones restart their watches.
  quietly "$STAGED"/etcd-*/etcdutl snapshot restore "$folder/etcd.db" --data-dir "$folder/data" --name "$MEMBER" \
    --initial-cluster "$MEMBER=$peer" --initial-advertise-peer-urls "$peer" --bump-revision 1000000000 --mark-compacted ||
    fail "cannot restore the snapshot: $(last_output 2). Try an older backup."
  mv "$folder/data/member" "$ETCD_DATA/"
  rm -rf "$folder"
}

# It joins as a learner, which does not count towards the quorum while it catches up.
join_members() {
  local id
  retry 60 quietly ask_etcd "$ENDPOINTS" member add "$MEMBER" --learner --peer-urls "$peer" ||
    fail_fixable "etcd takes no new member: $(last_output 1)" "Bring all its members up"
  id=$(awk '/^Member/ { print $2 }' "$WORK/output")
  run_etcd existing "$(sed -n 's/^ETCD_INITIAL_CLUSTER="\(.*\)"$/\1/p' "$WORK/output")"
  retry 120 quietly ask_etcd "$ENDPOINTS" member promote "$id" && return
  clear_etcd
  drop_members "$peer"
  fail "its etcd did not catch up. Open TCP port 2380 between it and the other etcd hosts, see" \
    "\"journalctl -u muster-etcd\" on it, then rerun pulumi up."
}

become_member() {
  if has_etcd_data; then
    has_begun_joining || fail "$ETCD_DATA holds data that is not this cluster's. Move it away."
    [[ $ACTION == join || $(mark join) == started ]] || fail "has started etcd since the survey. Rerun pulumi up."
  fi
  write_mark started
  install_etcd
  write_pki
  # Before clear_etcd, since the member of an earlier attempt may count towards the quorum.
  if [[ $ACTION == join ]]; then
    keep_snapshot save_snapshot
    drop_members "${GONE[@]}" "$peer"
  fi
  clear_etcd
  install -d -m 700 "$ETCD_DATA"
  step "starting its etcd member"
  [[ -z $ARCHIVE ]] || restore_archive
  if [[ $ACTION == start ]]; then run_etcd new "$MEMBER=$peer"; else join_members; fi
  retry 60 quietly ask_etcd "https://$ADDRESS:2379" endpoint health || service_failed muster-etcd
  rm -f /run/muster-etcd-joining
}

lock
if [[ $ACTION != adopt ]]; then
  refuse_if_taken
  become_member
fi
write_mark "done"
