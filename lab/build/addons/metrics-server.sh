#!/usr/bin/env bash
# The module of metrics-server. It is an API server with generated OpenAPI models, so it keeps its own Kubernetes libraries.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}"
# shellcheck source=../modules/go.sh
. "${0%/*}/../modules/go.sh"

new_module metrics-server "sigs.k8s.io/metrics-server@v$VERSION"
program metrics-server sigs.k8s.io/metrics-server/cmd/metrics-server "-X k8s.io/client-go/pkg/version.gitVersion=v$VERSION"
