#!/bin/bash
# Deletes the contacts of the hosts in NAMES, which were reset.
source ../shell/roster.sh

lock
step "updating the roster"
need_quorum
for name in "${NAMES[@]}"; do store "$CONTACTS/$name" ""; done
