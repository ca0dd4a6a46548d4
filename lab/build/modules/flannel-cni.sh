#!/usr/bin/env bash
# The module of the stand-in for flannel's CNI plugin.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

new_module flannel-cni
main_package flannel "${0%/*}/../stand-ins/flannel-cni/main.go"
program flannel ./flannel
