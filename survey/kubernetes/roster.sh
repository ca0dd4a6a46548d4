#!/bin/bash
# Reports the roster, if this control plane's API answers. Changes nothing.
source ./node.sh

{ kube -n kube-system get configmap muster-roster -o json --request-timeout 5s 2>/dev/null || true; } | fact roster
