#!/bin/bash
# Sends traffic from the network namespace of a pod on this node. It uses the host's programs, since images may have none.
source ../../../ssh/common.sh

in_pod() {
  nsenter --target "$pid" --net "$@"
}

# probe_from_pod ADDRESS:PORT
probe_from_pod() {
  in_pod bash -c "$(declare -f probe); probe \"\$1\" 2" probe "$1"
}

reaches_another_node() {
  local i outcome
  tried=
  for i in "${!TARGETS[@]}"; do
    outcome=$(probe_from_pod "${TARGETS_ADDRESS[i]}")
    [[ $outcome != "${TARGETS_OUTCOME[i]}" ]] || return 0
    tried+="${tried:+, nor }${TARGETS_DESCRIPTION[i]}"
  done
  [[ -z $tried ]]
}

reaches_service() {
  [[ $(probe_from_pod "$SERVICE:443") == open ]]
}

# With the pod's own resolv.conf, in place of all that the host has in /etc.
resolves_service() {
  # shellcheck disable=SC2016 # The inner shell expands it.
  quietly in_pod unshare --mount --propagation private sh -c \
    'mount --bind "$1" /etc && RES_OPTIONS="timeout:1 attempts:1" getent -s dns ahostsv4 kubernetes.default' lookup "$WORK/etc" &&
    grep -qwF "$SERVICE" "$WORK/output"
}

in_time() {
  retry $((end - SECONDS)) "$1"
}

STEP="sending traffic from a pod"
end=$((SECONDS + READY_SECONDS))
pid=$({ grep -lsF "$CONTAINER" /proc/[0-9]*/cgroup || true; } | sed -n '1s/[^0-9]//gp')
[[ -n $pid ]] || fail "runs no process of the pod that Kubernetes shows on it. Check that no other machine has its name."
mkdir "$WORK/etc"
cp "/proc/$pid/root/etc/resolv.conf" "$WORK/etc"
from="a pod on it ($POD_ADDRESS)"
in_time reaches_another_node ||
  fail "$from does not reach $tried. Let the pod network's traffic pass between the nodes${NETWORK_PORTS:+ ($NETWORK_PORTS)}, and check their firewalls' rules for forwarding."
in_time reaches_service ||
  fail "$from does not reach the Service default/kubernetes ($SERVICE, TCP port 443). See the log of kube-proxy on it, or of what replaces that, and check that pods may reach the control planes on TCP port 6443."
in_time resolves_service ||
  fail "$from cannot resolve kubernetes.default through the cluster's DNS ($(awk '$1 == "nameserver" { print $2; exit }' "$WORK/etc/resolv.conf"), UDP port 53). See the log of CoreDNS, and check that this is the address of its Service. $(last_output 1)"
