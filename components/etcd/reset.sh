#!/bin/bash
# Removes the separate etcd's member, with its data. It touches only a host with this entry's mark.
source ./clear.sh
source ../shell/mark.sh
source ../shell/files.sh
source ../shell/security.sh

lock
end_unless_ours
step "removing its etcd member"
clear_etcd
close_firewall
release_all
systemctl daemon-reload
# The mark goes last, so that a reset that breaks off runs again.
rm -rf /opt/muster/etcd /var/lib/muster-bundle /run/muster-etcd-joining "$STATE"
rmdir "$ETCD_DATA" /opt/muster /var/lib/muster 2>/dev/null || true
