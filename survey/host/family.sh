#!/bin/bash
# Finds the host's OS family. FAMILY stays empty if Muster has no file for it.
# shellcheck disable=SC2034,SC1090
source ../../ssh/common.sh

FAMILY='' CA_COMMAND=true MODULES_PACKAGE=''
declare -A PACKAGES=()
for file in ../../components/shell/os/*.sh; do source "$file"; done

# The commands that a node needs from its distribution.
NODE_TOOLS=(curl tar cmp ip iptables conntrack ethtool socat modprobe sysctl)
