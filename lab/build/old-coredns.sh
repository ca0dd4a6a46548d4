#!/usr/bin/env bash
# Makes an image layer of a CoreDNS that reads Endpoints, for a Kubernetes that has no EndpointSlices.
set -euo pipefail
: "${OUT:?}" "${COREDNS:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

micromamba create --yes --quiet --root-prefix "$PWD/mamba" --prefix "$PWD/env" \
  --override-channels --channel conda-forge "coredns==$COREDNS"
add coredns env/bin/coredns /coredns
seal coredns
