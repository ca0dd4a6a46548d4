#!/bin/bash
# Removes the separate etcd's member, with its data. It touches only a host with this entry's mark, which the
# other members have let go.
source ./clear.sh
source ../kubernetes/shell/mark.sh
source ../shell/let-go.sh
source ../shell/files.sh
source ../shell/security.sh

# A retained host is no member either, so only the key that a removal writes counts.
ask_peers() {
  local peer
  for peer in "${PEERS[@]}"; do
    ask_etcd "$peer" get "$REMOVED/$NAME" >"$WORK/removed" 2>/dev/null || continue
    ask_etcd "$peer" member list >"$WORK/members" 2>/dev/null || continue
    if [[ $(mark join) == "done" && ! -s $WORK/removed ]] || grep -qF ", muster-$NAME, " "$WORK/members"; then
      echo member
    else
      echo removed
    fi
    return
  done
  return 1
}

ask_cluster() {
  retry 10 ask_peers || if [[ $(mark join) == "done" ]]; then echo unknown; else echo removed; fi
}

lock
end_unless_ours
end_unless_let_go
step "removing its etcd member"
clear_etcd
close_firewall
release_all
systemctl daemon-reload
# The mark goes last, so that a reset that breaks off runs again.
rm -rf /opt/muster/etcd /var/lib/muster-bundle /run/muster-etcd-joining "$STATE"
rmdir "$ETCD_DATA" /opt/muster /var/lib/muster 2>/dev/null || true
