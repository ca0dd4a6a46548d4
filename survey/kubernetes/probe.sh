#!/bin/bash
# Reports on a host and, if it is a working control plane, on its cluster. It runs in previews, so it changes nothing.
source ../../ssh/common.sh
source ../host/probe-host.sh
source ./probe-cluster.sh
source ./probe-production.sh

STEP="being surveyed"
if [[ -n $BESIDE_A_RUN && -n $(find "$RUN_SIGN" -newermt '-90 seconds' 2>/dev/null) ]]; then
  fact run-in-progress <<<yes
else
  await_other_runs
fi
probe_host
if [[ -f $KUBELET_CERTIFICATE ]]; then
  sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$KUBELET_CERTIFICATE" | fact kubelet-certificate
fi
# A file that is there only because it is listed goes once it is not.
for path in "${PATHS[@]}"; do
  if [[ ! -e $path ]] || { grep -qsxF "config $path" "$STATE/listed" && [[ ! -e $STATE/originals$path ]]; }; then echo "$path"; fi
done | fact missing-paths
probe_production
if is_control_plane; then probe_control_plane; fi
date +%s | fact time
