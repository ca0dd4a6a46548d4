#!/bin/bash
# Deletes the roster's contacts for the hosts that were reset.
source ../shell/roster.sh

lock
step "updating the roster"
record "${FIELDS[@]}"
