#!/bin/sh
# Makes the lab's network: a namespace that holds one bridge, and has no route out.
set -eu
: "${NETNS:?}" "${GATEWAY:?}"

[ -e "/run/netns/$NETNS" ] || ip netns add "$NETNS"
# A bridge with no address of its own takes that of a port, and changes it when that host goes off.
ip -n "$NETNS" link show lab >/dev/null 2>&1 || ip -n "$NETNS" link add lab address 02:00:00:00:00:01 type bridge
ip -n "$NETNS" -batch - <<COMMANDS
address replace $GATEWAY/24 dev lab
link set lab up
link set lo up
COMMANDS
# A router with no route answers "network unreachable" at once. Otherwise a stray request would wait out its timeout.
nsenter --net="/run/netns/$NETNS" sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
