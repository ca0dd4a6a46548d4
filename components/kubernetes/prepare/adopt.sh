#!/bin/bash
# Marks a running node as this stack's, and changes nothing else.
source ../shell/mark.sh

lock
step "marking it as adopted"
# An etcd that runs outside kubeadm is never Muster's to remove.
mkdir -p "$STATE"
is_stacked || touch "$STATE/owners-etcd"
# A node that Muster itself installed, before its stack's state was lost, stays one.
if [[ $(mark join) == "done" ]]; then write_mark "done" "$(mark origin)"; else write_mark "done" adopted; fi
