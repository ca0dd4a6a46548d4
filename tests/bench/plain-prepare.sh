#!/bin/bash
# Prepares a blank host as kubeadm's own guide does, one step after another. It takes the values of Muster's prepare.sh,
# so that both install the same files, and checks nothing but the downloads' checksums.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive
source ./plain-install.sh

apt-get update
apt-get install -y --no-install-recommends ca-certificates conntrack curl ethtool haproxy iproute2 iptables kmod procps socat
systemctl disable --now haproxy
mkdir -p /opt/cni/bin /etc/containerd /etc/muster
install_programs kubeadm kubelet kubectl crictl cni-plugins runc containerd

for i in "${!FILES[@]}"; do printf '%s' "${FILES_TEXT[i]}" | install -D -m 644 /dev/stdin "${FILES_PATH[i]}"; done
pause=$(kubeadm config images list --kubernetes-version "$VERSION" --image-repository "$IMAGE_REPOSITORY" | grep /pause:)
printf '%s' "${CONTAINERD_TOML//@PAUSE@/$pause}" >/etc/containerd/config.toml
printf '%s' "$CONTAINERD_UNIT" >/etc/systemd/system/containerd.service
printf '%s' "$PROXY_CONFIG" >/etc/muster/api-proxy.cfg
sysctl --load /etc/sysctl.d/zz-muster.conf
systemctl enable kubelet
systemctl enable --now containerd muster-api-proxy
