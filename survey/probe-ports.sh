#!/bin/bash
# Reports how a TCP connection to each ADDRESS:PORT of TARGETS ends. Changes nothing.
source ../ssh/common.sh

probe() {
  local said status=0
  # shellcheck disable=SC2016 # The inner shell expands these.
  said=$(timeout 5 bash -c ': >"/dev/tcp/${1%:*}/${1##*:}"' probe "$1" 2>&1) || status=$?
  case $status:$said in
    0:*) echo "$1 open" ;;
    124:*) echo "$1 silent" ;;
    *refused*) echo "$1 refused" ;;
    *) echo "$1 rejected" ;;
  esac
}

STEP="trying the ports of the other hosts"
export -f probe
# shellcheck disable=SC2016 # The inner shell expands $1.
printf '%s\n' "${TARGETS[@]}" | xargs -r -P 64 -n 1 bash -c 'probe "$1"' probe | fact links
