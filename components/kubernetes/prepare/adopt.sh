#!/bin/bash
# Marks a running node as this stack's, and changes nothing else.
source ../shell/mark.sh

lock
step "marking it as adopted"
# An etcd that runs outside kubeadm is never Muster's to remove.
mkdir -p "$STATE"
is_stacked || touch "$STATE/owners-etcd"
# A node that Muster installed, for a stack whose state was lost, keeps its origin.
if has_joined; then write_mark "done" "$(mark origin)"; else write_mark "done" adopted; fi
