#!/bin/bash
# Reports how a TCP connection to each ADDRESS:PORT of TARGETS ends. Changes nothing.
source ../../ssh/common.sh

STEP="trying the ports of the other hosts"
export -f probe
# shellcheck disable=SC2016 # The inner shell expands $1.
printf '%s\n' "${TARGETS[@]}" | xargs -r -P 64 -n 1 bash -c 'echo "$1 $(probe "$1" 5)"' probe | fact links
