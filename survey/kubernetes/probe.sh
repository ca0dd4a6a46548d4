#!/bin/bash
# Reports on a host and, if it is a working control plane, on its cluster. It runs in previews, so it changes nothing.
source ../../ssh/common.sh
source ../host/probe-host.sh
source ./probe-cluster.sh

STEP="being surveyed"
await_other_runs
probe_host
if [[ -f $KUBELET_CERTIFICATE ]]; then
  sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$KUBELET_CERTIFICATE" | fact kubelet-certificate
fi
if is_control_plane; then probe_control_plane; fi
date +%s | fact time
