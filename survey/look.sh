#!/bin/bash
# Reports on a host and, if it is a working control plane, on its cluster. It runs in previews, so it changes nothing.
source ./look-at-host.sh
source ./look-at-cluster.sh

STEP="being surveyed"
# What a script of a killed run is still doing is not the host's state yet.
if [[ -f /run/muster.lock ]] && ! flock --shared -w 180 /run/muster.lock true; then
  fail "a Muster script of another run still holds /run/muster.lock. Let it end, then rerun."
fi
look_at_host
if is_control_plane; then look_at_cluster; fi
date +%s | fact time
