#!/usr/bin/env bash
# The module of MetalLB, local-path-provisioner and an older flanneld, with their charts and flannel's manifest.
set -euo pipefail
: "${OUT:?}" "${CLUSTER_MODULE:?}" "${METALLB:?}" "${LOCAL_PATH:?}" "${FLANNEL:?}"
# shellcheck source=../modules/go.sh
. "${0%/*}/../modules/go.sh"

metallb=go.universe.tf/metallb
local_path=github.com/rancher/local-path-provisioner
flannel=github.com/flannel-io/flannel

# With the cluster's own requirements, most of what these import is compiled already.
cd "$OUT"
cp "$CLUSTER_MODULE"/go.{mod,sum} .
go mod edit -require "$metallb@v$METALLB" -require "$local_path@v$LOCAL_PATH" -require "$flannel@v$FLANNEL"

upstream=$(source_of "$metallb")
cp -r --no-preserve=mode "$upstream/charts/metallb" .
program controller "$metallb/controller"
program speaker "$metallb/speaker"

upstream=$(source_of "$local_path")
cp -r --no-preserve=mode "$upstream/deploy/chart/local-path-provisioner" .
program local-path-provisioner "$local_path" "-X main.VERSION=v$LOCAL_PATH"

# The same main and backends as the cluster's flanneld has.
upstream=$(source_of "$flannel")
cp -r --no-preserve=mode "$upstream/Documentation/kustomization/kube-flannel" .
main_package flanneld "$upstream/main.go"
sed -i -E '\#pkg/backend/(tencentvpc|ipsec|ipip|udp|wireguard)"#d' flanneld/main.go
program flanneld ./flanneld "-X $flannel/pkg/version.Version=v$FLANNEL"
