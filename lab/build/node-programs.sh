#!/usr/bin/env bash
# Builds flanneld, CoreDNS and crictl in one module, so that Kubernetes' client compiles only once.
set -euo pipefail
: "${OUT:?}" "${FLANNEL:?}" "${COREDNS:?}" "${CRICTL:?}" "${KUBERNETES:?}"
# shellcheck source=go.sh
. "${0%/*}/go.sh"

flannel=github.com/flannel-io/flannel
go mod init lab/node
go mod edit -require "$flannel@v$FLANNEL" -require "github.com/coredns/coredns@v$COREDNS" \
  -require "sigs.k8s.io/cri-tools@v$CRICTL"

# Upstream's own main, less the backends that the lab cannot use. One of them needs a cloud SDK.
upstream=$(source_of "$flannel")
main_package flanneld "$upstream/main.go"
sed -i -E '\#pkg/backend/(tencentvpc|ipsec|ipip|udp|wireguard)"#d' flanneld/main.go
build flanneld ./flanneld "-X $flannel/pkg/version.Version=v$FLANNEL"
# As upstream's release makes it. Documentation/kube-flannel.yml differs.
"$KUBERNETES/kubectl" kustomize "$upstream/Documentation/kustomization/kube-flannel" >"$OUT/kube-flannel.yml"

main_package coredns "${0%/*}/go/coredns.go"
build coredns ./coredns

build crictl sigs.k8s.io/cri-tools/cmd/crictl "-X sigs.k8s.io/cri-tools/pkg/version.Version=v$CRICTL"
