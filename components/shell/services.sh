#!/bin/bash
# Starts services so that they can be put back as they were found.
source ../../survey/kubernetes/node.sh
source ./fail.sh

# Notes, the first time only, whether the owner had this service enabled and running.
remember_service() {
  [[ ! -f $STATE/$1.was ]] || return 0
  {
    systemctl is-enabled "$1" || true
    systemctl is-active "$1" || true
  } >"$STATE/$1.was" 2>/dev/null
}

# was SERVICE enabled|active
was() {
  grep -qsx "$2" "$STATE/$1.was"
}

# run_service SERVICE VERB enables it, and then starts, reloads or restarts it.
run_service() {
  [[ $(systemctl is-enabled "$1") == enabled ]] || systemctl enable --quiet "$1"
  systemctl "$2" "$1" 2>/dev/null || service_failed "$1"
}

service_failed() {
  local line
  line=$(journalctl --unit "$1" --lines 1000 --since -3min --output cat --no-pager | telling_line) || true
  fail_fixable "$1 does not start: $line" "See \"journalctl -u $1\" on the host"
}
