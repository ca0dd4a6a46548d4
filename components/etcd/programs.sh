#!/bin/bash
source ../../survey/etcd/member.sh
source ../shell/download.sh

# Copies, since SELinux lets a service run a program in a folder named bin, and a node's reset removes what is staged.
install_programs() {
  stage etcd
  install -D -t "$STATE/bin" "$STAGED"/etcd-*/{etcd,etcdctl}
}
