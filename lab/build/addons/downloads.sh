#!/usr/bin/env bash
# Packs the add-ons' charts and the older flannel's manifest:
#   mirror/  at upstream's paths
#   oci/     the chart that upstream keeps in a registry
# The paths are spelled out here, not taken from the product, so that a wrong path in the product fails.
set -euo pipefail
: "${OUT:?}" "${HELM:?}" "${CLUSTER_PROGRAMS:?}" "${MODULE:?}" "${METRICS_SERVER_CHART:?}" "${METALLB:?}" "${FLANNEL:?}"
github=$OUT/mirror/github.com

# pack CHART FOLDER
pack() {
  HOME=$PWD "$HELM/helm" package "$1" --destination "$2"
}

chart=$METRICS_SERVER_CHART/metrics-server
version=$(awk '$1 == "version:" { print $2 }' "$chart/Chart.yaml")
pack "$chart" "$github/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-$version"
pack "$MODULE/metallb" "$github/metallb/metallb/releases/download/metallb-chart-$METALLB"
pack "$MODULE/local-path-provisioner" "$OUT/oci"

release=$github/flannel-io/flannel/releases/download/v$FLANNEL
mkdir -p "$release"
"$CLUSTER_PROGRAMS/kubectl" kustomize "$MODULE/kube-flannel" >"$release/kube-flannel.yml"
