#!/usr/bin/env bash
# Builds Kubernetes' end-to-end tests, with the flags of compile.sh, so that they share its cache.
set -euo pipefail
: "${OUT:?}" "${MODULE:?}" "${VERSION:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

version=k8s.io/component-base/version minor=${VERSION#v1.}
cd "$MODULE"
go test -c -vet=off -o "$OUT/e2e.test" \
  -ldflags "-s -w -X $version.gitVersion=$VERSION -X $version.gitMajor=1 -X $version.gitMinor=${minor%.*}" \
  -gcflags=all=-dwarf=false -gcflags='k8s.io/...=-dwarf=false -l' k8s.io/kubernetes/test/e2e
