#!/usr/bin/env bash
# One module for the default Kubernetes and what runs beside it, so that the libraries they share compile only once.
set -euo pipefail
: "${OUT:?}" "${VERSION:?}" "${ETCD:?}" "${FLANNEL:?}" "${COREDNS:?}" "${CRICTL:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"
# shellcheck source=kubernetes-programs.sh
. "${0%/*}/kubernetes-programs.sh"
# shellcheck source=etcd-programs.sh
. "${0%/*}/etcd-programs.sh"

flannel=github.com/flannel-io/flannel
new_module cluster
require_kubernetes "$VERSION"
go mod edit -require "$flannel@v$FLANNEL" -require "github.com/coredns/coredns@v$COREDNS" \
  -require "sigs.k8s.io/cri-tools@v$CRICTL"
add_etcd "$ETCD"

# Upstream's own main, less the backends that the lab cannot use. One of them needs a cloud SDK.
upstream=$(source_of "$flannel")
main_package flanneld "$upstream/main.go"
sed -i -E '\#pkg/backend/(tencentvpc|ipsec|ipip|udp|wireguard)"#d' flanneld/main.go
program flanneld ./flanneld "-X $flannel/pkg/version.Version=v$FLANNEL"
cp -r --no-preserve=mode "$upstream/Documentation/kustomization/kube-flannel" .

main_package coredns "${0%/*}/go/coredns.go"
program coredns ./coredns
program crictl sigs.k8s.io/cri-tools/cmd/crictl "-X sigs.k8s.io/cri-tools/pkg/version.Version=v$CRICTL"
add_kubernetes "$VERSION"
