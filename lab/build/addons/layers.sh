#!/usr/bin/env bash
# Makes a layer of each add-on's program, at the path that upstream's image has it.
set -euo pipefail
: "${OUT:?}" "${PROGRAMS:?}" "${METRICS_SERVER:?}"
# shellcheck source=../layers/layer.sh
. "${0%/*}/../layers/layer.sh"

add metrics-server "$METRICS_SERVER/metrics-server" /metrics-server
add local-path "$PROGRAMS/local-path-provisioner" /usr/bin/local-path-provisioner
add controller "$PROGRAMS/controller" /controller
add speaker "$PROGRAMS/speaker" /speaker
add flannel "$PROGRAMS/flanneld" /opt/bin/flanneld
# As upstream's base, distroless, has.
install -d -m 1777 {metrics-server,controller,speaker}/tmp
seal metrics-server local-path controller speaker flannel
