# shellcheck shell=bash
# Sourced by the steps whose module has Kubernetes.

# require_kubernetes VERSION: its go.mod takes the staging modules from folders that the module's archive lacks.
require_kubernetes() {
  local source staged
  go mod edit -require "k8s.io/kubernetes@$1"
  source=$(source_of k8s.io/kubernetes)
  while read -r staged; do
    go mod edit -replace "$staged=$staged@v0.${1#v1.}"
  done < <(awk '$3 ~ /^\.\/staging\// { print $1 }' "$source/go.mod")
}

# add_kubernetes VERSION
add_kubernetes() {
  local minor=${1#v1.} package name flags=
  for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
    flags+=" -X $package.gitVersion=$1 -X $package.gitMajor=1 -X $package.gitMinor=${minor%.*}"
  done
  for name in kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
    program "$name" "k8s.io/kubernetes/cmd/$name" "$flags"
  done
}
