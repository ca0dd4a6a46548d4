#!/usr/bin/env bash
# Builds the stand-in for flannel's CNI plugin.
set -euo pipefail
: "${OUT:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

go mod init lab/flannel-cni
main_package flannel "${0%/*}/../stand-ins/flannel-cni/main.go"
build flannel ./flannel
