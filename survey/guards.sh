#!/bin/bash
# Whether SELinux or firewalld stands in a node's way. Changes nothing.
source ./node.sh

selinux_enforces() {
  has getenforce && [[ $(getenforce) == Enforcing ]]
}

firewalld_runs() {
  has firewall-cmd && timeout 20 firewall-cmd --state &>/dev/null
}
