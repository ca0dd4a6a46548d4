#!/usr/bin/env bash
# The module of a Kubernetes that conda-forge lacks, other than the default one.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"
# shellcheck source=kubernetes-programs.sh
. "${0%/*}/kubernetes-programs.sh"

new_module kubernetes
require_kubernetes "$VERSION"
add_kubernetes "$VERSION"
