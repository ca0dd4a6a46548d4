#!/usr/bin/env bash
# The module of Kubernetes' conformance suite, and of the programs in its images.
set -euo pipefail
: "${OUT:?}" "${CLUSTER_MODULE:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

# With the cluster's own requirements, most of what the suite imports is compiled already.
cd "$OUT"
cp "$CLUSTER_MODULE"/go.{mod,sum} .
upstream=$(source_of k8s.io/kubernetes)
cp -r --no-preserve=mode "$upstream/test/images" "$upstream/test/conformance/testdata/conformance.yaml" .

resolving list -deps -test k8s.io/kubernetes/test/e2e >/dev/null
program ginkgo github.com/onsi/ginkgo/v2/ginkgo
program agnhost k8s.io/kubernetes/test/images/agnhost "-X main.Version=$(<images/agnhost/VERSION)"
program nnp k8s.io/kubernetes/test/images/nonewprivs
program sample-apiserver k8s.io/sample-apiserver
