#!/usr/bin/env bash
# Fetches one version of Kubernetes from conda-forge, and lists the images that its kubeadm will ask for.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}" "${REGISTRY:?}"

micromamba create --yes --quiet --root-prefix "$PWD/mamba" --prefix "$PWD/env" \
  --override-channels --channel conda-forge kubernetes-{client,node,server}"==${VERSION#v}"
for program in kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
  install "env/bin/$program" "$OUT/"
done
"$OUT/kubeadm" config images list --kubernetes-version "$VERSION" --image-repository "$REGISTRY" >"$OUT/images.txt"
