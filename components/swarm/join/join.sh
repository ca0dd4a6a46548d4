#!/bin/bash
# Runs `swarm join`, which keeps this engine's address in etcd.
source ../shell/container.sh

lock
# Without $STATE/ready, engine.sh failed and has reported why.
if [[ -f $STATE/ready ]] && ! is_current; then
  need_image
  start_container
fi
