#!/bin/bash
source ../shell/roster.sh

STEP="deleting the pods that checked the traffic"
kubectl_retrying -n kube-system delete pods --selector "muster/proof=$PURPOSE" --grace-period 0 --force --wait=false
