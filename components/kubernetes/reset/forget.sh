#!/bin/bash
# Deletes the contacts of the hosts that were reset from the roster.
source ../shell/roster.sh

lock
step "updating the roster"
record "${FIELDS[@]}"
