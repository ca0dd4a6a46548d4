#!/bin/bash
# Shows `muster status` that a run is at work, or that it has ended.
source ../../../survey/kubernetes/node.sh

if [[ -n $RUNNING ]]; then touch "$RUN_SIGN"; else rm -f "$RUN_SIGN"; fi
