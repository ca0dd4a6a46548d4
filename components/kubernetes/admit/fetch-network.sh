#!/bin/bash
# Reports the pod network's manifest or chart. Hosts may reach a mirror that the operator's machine does not.
source ../../../ssh/common.sh
source ../../shell/download.sh

STEP="downloading the pod network"
use_site_proxy
fetch "$URL" "$WORK/source"
base64 -w0 <"$WORK/source" | fact source
