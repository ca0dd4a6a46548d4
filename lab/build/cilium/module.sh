#!/usr/bin/env bash
# The module of Cilium's programs. It keeps upstream's requirements, whose Kubernetes libraries are older than the lab's.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}"
# shellcheck source=../modules/go.sh
. "${0%/*}/../modules/go.sh"

cilium=github.com/cilium/cilium
new_module cilium "$cilium@v$VERSION"

export TAGS=osusergo,ipam_provider_operator
program cilium-agent "$cilium/daemon"
program cilium-operator-generic "$cilium/operator"
program cilium-dbg "$cilium/cilium-dbg"
program cilium-cni "$cilium/plugins/cilium-cni"
program cilium-health "$cilium/cilium-health"
program cilium-health-responder "$cilium/cilium-health/responder"
program cilium-mount "$cilium/tools/mount"
program cilium-sysctlfix "$cilium/tools/sysctlfix"
