#!/bin/bash
source ../../survey/etcd/member.sh

# Stops this host's member and deletes its data. The folder stays, since it may be a mount point.
clear_etcd() {
  systemctl disable --now --quiet muster-etcd 2>/dev/null || true
  [[ ! -d $ETCD_DATA ]] || find "$ETCD_DATA/" -mindepth 1 ! -name lost+found -delete
}
