#!/bin/bash
# Runs `swarm join`, which keeps this engine's address in etcd.
source ../shell/container.sh

lock
# Otherwise the engine's step failed, and has said why.
if [[ -f $STATE/ready ]] && ! is_current; then
  need_image
  start_container
fi
