#!/bin/bash
# Removes the separate etcd's member, with its data.
source ./members.sh
source ../shell/reset-guard.sh
source ../shell/security.sh

# A retained host is not a member either, so only the key under REMOVED allows a reset.
ask_peers() {
  local peer
  for peer in "${PEERS[@]}"; do
    ask_etcd "$peer" get "$REMOVED/$NAME" >"$WORK/removed" 2>/dev/null || continue
    ask_etcd "$peer" member list >"$WORK/members" 2>/dev/null || continue
    if { has_joined && [[ ! -s $WORK/removed ]]; } || grep -qF ", muster-$NAME, " "$WORK/members"; then
      echo member
    else
      echo removed
    fi
    return
  done
  return 1
}

ask_cluster() {
  retry 10 ask_peers || if has_joined; then echo unknown; else echo removed; fi
}

lock
exit_unless_resettable
step "removing its etcd member"
clear_etcd
close_firewall
release_all
systemctl daemon-reload
# The mark goes last, so that an interrupted reset runs again.
rm -rf /opt/muster/etcd /var/lib/muster-bundle /run/muster-etcd-joining "$STATE"
rmdir "$ETCD_DATA" /opt/muster /var/lib/muster 2>/dev/null || true
