#!/bin/bash
# Runs `swarm manage`, which serves Docker's API for all the engines that it finds in etcd.
source ../shell/container.sh

answers() {
  quietly ask manager "$ADDRESS/_ping" --fail
}

lock
if ! is_current || ! answers; then
  need_image
  start_container
  await_container 30 answers ||
    fail_fixable "its manager does not answer on $ADDRESS: $(last_output 1)" "Allow that port in the host's firewall"
fi
