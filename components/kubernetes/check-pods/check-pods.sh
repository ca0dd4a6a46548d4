#!/bin/bash
# Waits for the DaemonSets and the other listed workloads, and records in the roster those that it saw working.
source ./daemon-sets.sh
source ./workloads.sh

lock
record "${PROVEN[@]}"
((${#FAULTS[@]} == 0)) || fail "the check of pod traffic failed:$(printf '\n%s' "${FAULTS[@]}")"
pass_over_unchanged
# First without the awaited ones, so that an edit which is undone is awaited too.
record_applied
if ((${#NODES[@]} > 0)); then
  await_daemon_sets
  record "${FIELDS[@]}"
fi
((${#rows[@]} == 0)) || await_workloads
fact warnings <"$WORK/warnings"
