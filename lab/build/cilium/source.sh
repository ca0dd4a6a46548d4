#!/usr/bin/env bash
# Takes from Cilium's Go module what needs no compiler:
#   mirror/  the chart, packed, under upstream's path
#   image/   the datapath's sources and the scripts, as the agent's image has them
set -euo pipefail
: "${OUT:?}" "${VERSION:?}" "${CHART:?}"
# shellcheck source=../modules/go.sh
. "${0%/*}/../modules/go.sh"

new_module cilium "github.com/cilium/cilium@v$VERSION"
upstream=$(source_of github.com/cilium/cilium)

mkdir -p "mirror/${CHART%/*}" image/var/lib/cilium
tar --create --gzip --sort=name --mtime=@0 --mode=u+w --file "mirror/$CHART" -C "$upstream/install/kubernetes" cilium
cp -r --no-preserve=mode "$upstream/bpf" image/var/lib/cilium
rm -r image/var/lib/cilium/bpf/tests
install "$upstream"/{images/cilium/init-container.sh,plugins/cilium-cni/{install-plugin,cni-uninstall}.sh} image
