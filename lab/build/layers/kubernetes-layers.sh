#!/usr/bin/env bash
# Makes an image layer of each Kubernetes program that runs in a pod, and lists the images that kubeadm asks for.
set -euo pipefail
: "${OUT:?}" "${KUBERNETES:?}" "${VERSION:?}" "${REGISTRY:?}"
# shellcheck source=layer.sh
. "${0%/*}/layer.sh"

for program in kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
  add "$program" "$KUBERNETES/$program" "/usr/local/bin/$program"
  seal "$program"
done
"$KUBERNETES/kubeadm" config images list --kubernetes-version "$VERSION" --image-repository "$REGISTRY" >"$OUT/images.txt"
