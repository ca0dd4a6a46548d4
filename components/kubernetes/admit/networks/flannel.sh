#!/bin/bash
# `edit` is in ../network.sh.
adapt_flannel() {
  edit "s#(\"Network\": )\"[^\"]*\"#\\1\"$PODS_CIDR\"#" "\"Network\": \"$PODS_CIDR\""
  # flannel would take the interface of the default route, which need not have the listed address.
  edit 's#^( *)- name: POD_NAME$#\1- {name: FLANNELD_IFACE, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}\n&#' FLANNELD_IFACE
  # A node needs its network whatever its taints.
  edit 's#effect: NoSchedule#effect: ""#' 'effect: ""'
}
