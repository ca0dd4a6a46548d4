#!/bin/bash
# Marks a running node as this stack's, and changes nothing else.
source ./shell/mark.sh

lock
step "marking it as adopted"
# A node that Muster itself installed, before its stack's state was lost, stays one.
if [[ $(mark join) == "done" ]]; then write_mark "done" "$(mark origin)"; else write_mark "done" adopted; fi
