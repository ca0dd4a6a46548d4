#!/usr/bin/env bash
# Makes the layers that are particular to each of the conformance suite's images, and lists the names that it asks for.
set -euo pipefail
: "${OUT:?}" "${MODULE:?}" "${PROGRAMS:?}" "${E2E:?}" "${REGISTRY:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

add agnhost "$PROGRAMS/agnhost" /agnhost
ln -s agnhost agnhost/agnhost-2
mkdir agnhost/uploads
cp "$MODULE"/images/agnhost/porter/localhost.{crt,key} agnhost
cp -r "$MODULE/images/kitten/html" kitten
cp -r "$MODULE/images/nautilus/html" nautilus
add nonewprivs "$PROGRAMS/nnp" /usr/local/bin/nnp
chmod +s nonewprivs/usr/local/bin/nnp
add sample-apiserver "$PROGRAMS/sample-apiserver" /sample-apiserver
seal agnhost kitten nautilus nonewprivs sample-apiserver

cat >"$OUT/registries.yaml" <<END
promoterE2eRegistry: $REGISTRY/e2e-test-images
gcRegistry: $REGISTRY
gcEtcdRegistry: $REGISTRY
invalidRegistry: $REGISTRY/invalid
END
KUBE_TEST_REPO_LIST=$OUT/registries.yaml "$E2E/e2e.test" --list-images >"$OUT/images.txt"
