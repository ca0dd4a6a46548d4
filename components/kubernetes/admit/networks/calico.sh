#!/bin/bash
# `edit` is in ../network.sh.
adapt_calico() {
  # Upstream's range is 192.168.0.0/16, and its interface the first that it finds.
  local range="- {name: CALICO_IPV4POOL_CIDR, value: \"$PODS_CIDR\"}"
  local interface='- {name: IP_AUTODETECTION_METHOD, value: kubernetes-internal-ip}'
  edit "s#^( *)- name: CLUSTER_TYPE\$#\\1$range\\n\\1$interface\\n&#" "$range"
}
