#!/usr/bin/env bash
# Takes metrics-server's chart from the module of a later VERSION. A release's own module still has the chart before it.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}"
# shellcheck source=../modules/go.sh
. "${0%/*}/../modules/go.sh"

module=sigs.k8s.io/metrics-server@v$VERSION
chart=$(go env GOMODCACHE)/$module/charts/metrics-server
# Go fails after unpacking a module that needs a newer Go. Nothing of this one is compiled.
GOTOOLCHAIN=local go mod download "$module" || [ -d "$chart" ]
cp -r --no-preserve=mode "$chart" "$OUT/"
