#!/bin/sh
# Runs a command in a new network namespace, once its loopback is up.
ip link set lo up && exec "$@"
