#!/bin/bash
# Prepares a blank host as kubeadm's own guide does, one step after another. It takes the values of Muster's prepare.sh,
# so that both install the same files, and checks nothing but the downloads' checksums.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive
cd "$(mktemp -d)"

apt-get update
apt-get install -y --no-install-recommends ca-certificates conntrack curl ethtool haproxy iproute2 iptables kmod procps socat
systemctl disable --now haproxy
mkdir -p /opt/cni/bin /etc/containerd /etc/muster

for i in "${!DOWNLOADS[@]}"; do
  name=${DOWNLOADS_NAME[i]}
  [[ $name != etcd ]] || continue
  curl --fail --silent --location --output file "${DOWNLOADS_URL[i]}" --output sums "${DOWNLOADS_CHECKSUM_URL[i]}"
  grep -q "$(sha256sum <file | cut -c-64)" sums
  case $name in
    containerd) tar -xzf file -C /usr/local ;;
    cni-plugins) tar -xzf file -C /opt/cni/bin ;;
    crictl) tar -xzf file -C /usr/local/bin ;;
    *) install file "/usr/local/bin/$name" ;;
  esac
done

for i in "${!FILES[@]}"; do printf '%s' "${FILES_TEXT[i]}" | install -D -m 644 /dev/stdin "${FILES_PATH[i]}"; done
pause=$(kubeadm config images list --kubernetes-version "$VERSION" --image-repository "$IMAGE_REPOSITORY" | grep /pause:)
printf '%s' "${CONTAINERD_TOML//@PAUSE@/$pause}" >/etc/containerd/config.toml
printf '%s' "$CONTAINERD_UNIT" >/etc/systemd/system/containerd.service
printf '%s' "$PROXY_CONFIG" >/etc/muster/api-proxy.cfg
sysctl --load /etc/sysctl.d/zz-muster.conf
systemctl enable kubelet
systemctl enable --now containerd muster-api-proxy
