#!/bin/bash
# Changes the members of the separate etcd, through those at ENDPOINTS.
source ../kubernetes/shell/mark.sh
source ../shell/download.sh
source ../shell/etcd.sh
source ../../survey/etcd/member.sh

# drop_members PEER_URL..., one at a time.
drop_members() {
  local peer
  for peer in "$@"; do
    retry 60 try_to_drop_member "$peer" ask_etcd "$ENDPOINTS" ||
      fail_fixable "cannot remove the etcd member at $peer: $(last_output 1)" "Bring the other members up"
  done
}

save_snapshot() {
  quietly ask_etcd "${ENDPOINTS%%,*}" snapshot save "$1" ||
    fail_fixable "cannot take a snapshot of etcd at ${ENDPOINTS%%,*}: $(last_output 1)" "Let this host reach that port"
}

# They are copied, since SELinux lets a service run programs from a folder named bin, and a node's reset deletes STAGED.
install_programs() {
  stage etcd
  install -D -t "$STATE/bin" "$STAGED"/etcd-*/{etcd,etcdctl}
}

# Stops this host's member and deletes its data. The folder stays, since it may be a mount point.
clear_etcd() {
  systemctl disable --now --quiet muster-etcd 2>/dev/null || true
  [[ ! -d $ETCD_DATA ]] || find "$ETCD_DATA/" -mindepth 1 ! -name lost+found -delete
}
