#!/bin/bash
# Builds a lab host by hand into the shape that KubeKey 1.0 leaves: Docker, etcd outside kubeadm, and an endpoint that
# is a name in /etc/hosts. Run on the host as: bash -s master|worker MASTER_ADDRESS.
set -euo pipefail
role=$1 master=$2 mirror=http://198.51.100.1:8080 ssl=/etc/ssl/etcd/ssl token=abcdef.0123456789abcdef

start_docker() {
  # Docker asks for OOM scores and capabilities that a lab host does not have, and has no setting to ask for less.
  cat >/usr/local/bin/modest-runc <<'END'
#!/bin/bash
held=$(setpriv --dump | sed -nE 's/^Capability bounding set: //p' | sed -E 's/[a-z_]+/"CAP_\U&"/g')
for word in "$@"; do
  [[ ! -f $word/config.json ]] ||
    sed -i -E 's/"oomScoreAdj":-[0-9]+/"oomScoreAdj":0/; s/\[[^][]*"CAP_SYS_BOOT"[^][]*\]/['"$held"']/g' "$word/config.json"
done
exec runc "$@"
END
  chmod +x /usr/local/bin/modest-runc
  mkdir -p /etc/docker
  echo '{"exec-opts": ["native.cgroupdriver=systemd"], "insecure-registries": ["registry.lab"],
    "default-runtime": "modest", "runtimes": {"modest": {"path": "/usr/local/bin/modest-runc"}}}' >/etc/docker/daemon.json
  systemctl enable --now --quiet containerd docker
}

install_kubelet() {
  cp /opt/muster/kube{adm,let,ctl}/*/* /usr/bin/
  install -D -t /opt/cni/bin /opt/muster/cni-plugins/*/*
  rm -r /opt/muster
  mkdir -p /etc/systemd/system/kubelet.service.d
  printf '%s\n' '[Service]' ExecStart=/usr/bin/kubelet Restart=always RestartSec=3 '[Install]' WantedBy=multi-user.target \
    >/etc/systemd/system/kubelet.service
  # shellcheck disable=SC2016 # systemd expands it.
  printf '%s\n' '[Service]' EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env ExecStart= \
    'ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS' \
    >/etc/systemd/system/kubelet.service.d/10-kubeadm.conf
  systemctl enable --quiet kubelet
  sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
  echo "$master lb.example.internal" >>/etc/hosts
}

start_etcd() {
  local new=(req -x509 -newkey rsa:2048 -nodes -days 36500)
  mkdir -p "$ssl"
  openssl "${new[@]}" -subj /CN=etcd-ca -keyout "$ssl/ca-key.pem" -out "$ssl/ca.pem"
  openssl "${new[@]}" -subj /CN=etcd-node -keyout "$ssl/node-key.pem" -out "$ssl/node.pem" -CA "$ssl/ca.pem" \
    -CAkey "$ssl/ca-key.pem" -addext "subjectAltName=IP:$master" -addext basicConstraints=CA:FALSE
  curl -fsS "$mirror/github.com/etcd-io/etcd/releases/download/v3.5.36/etcd-v3.5.36-linux-amd64.tar.gz" |
    tar -xz --strip-components 1 -C /usr/local/bin
  systemd-run --quiet --unit etcd /usr/local/bin/etcd --data-dir /var/lib/etcd --client-cert-auth \
    --{listen,advertise}-client-urls="https://$master:2379" --trusted-ca-file "$ssl/ca.pem" \
    --cert-file "$ssl/node.pem" --key-file "$ssl/node-key.pem"
}

start_cluster() {
  cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta2
kind: InitConfiguration
bootstrapTokens: [{token: $token}]
---
apiVersion: kubeadm.k8s.io/v1beta2
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
controlPlaneEndpoint: lb.example.internal:6443
imageRepository: registry.lab
networking: {podSubnet: 10.233.64.0/18, serviceSubnet: 10.233.0.0/18}
etcd:
  external: {endpoints: ["https://$master:2379"], caFile: $ssl/ca.pem, certFile: $ssl/node.pem, keyFile: $ssl/node-key.pem}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
END
  kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors SystemVerification
  # A kubelet of that time knows no CNI version after 0.4.
  curl -fsS "$mirror/github.com/flannel-io/flannel/releases/download/v0.28.11/kube-flannel.yml" |
    sed -E 's#10.244.0.0/16#10.233.64.0/18#; s#"1.0.0"#"0.3.1"#; s#(image: )[^/]+#\1registry.lab#' |
    kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f -
}

start_docker
install_kubelet
if [[ $role == master ]]; then
  start_etcd
  start_cluster
else
  kubeadm join lb.example.internal:6443 --token "$token" --discovery-token-unsafe-skip-ca-verification \
    --ignore-preflight-errors SystemVerification
fi
