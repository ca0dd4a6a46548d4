#!/usr/bin/env bash
# Makes the layers "agent" and "operator", laid out as upstream's images/cilium and images/operator are.
set -euo pipefail
: "${OUT:?}" "${SOURCE:?}" "${PROGRAMS:?}" "${DEBIAN:?}"
# shellcheck source=../layers/layer.sh
. "${0%/*}/../layers/layer.sh"

cp -r "$SOURCE/image" agent
for program in cilium-{agent,dbg,health,health-responder,mount,sysctlfix}; do
  add agent "$PROGRAMS/$program" "/usr/bin/$program"
done
add agent "$PROGRAMS/cilium-cni" /opt/cni/bin/cilium-cni
add agent "$DEBIAN/extras/usr/lib/cni/loopback" /cni/loopback
add operator "$PROGRAMS/cilium-operator-generic" /usr/bin/cilium-operator-generic
seal agent operator
