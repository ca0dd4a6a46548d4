#!/bin/bash
# The part of a node's or an etcd host's mark that tells how far its join has come.
source ../../../survey/kubernetes/node.sh
source ../../shell/mark.sh

# write_mark none|started|done [ORIGIN]
write_mark() {
  store_mark "${MARK}join=$1"$'\n'"origin=${2:-}"$'\n'
}

# Whether kubeadm has run here on Muster's behalf, so that what it left is Muster's to remove.
has_begun_joining() {
  [[ $(mark join) =~ ^(started|done)$ ]]
}

has_joined() {
  [[ $(mark join) == "done" ]]
}
