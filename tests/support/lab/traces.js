const assert = require("node:assert/strict");

const TRACES = [
  "ls -d /var/lib/muster /etc/muster /etc/kubernetes/* /etc/cni/net.d/* /var/lib/kubelet/* /var/lib/etcd/* 2>/dev/null",
  "ls -d /etc/sysctl.d/*muster* /etc/systemd/system/{kubelet,muster}* /usr/local/bin/kube* 2>/dev/null",
  "pgrep -l 'kube|etcd|flanneld|haproxy|containerd'",
  "ip -o link | grep -E 'cni0|flannel|veth'",
  "iptables-save | grep -E 'KUBE-|FLANNEL-'",
  "nft list tables 2>/dev/null | grep kube-proxy",
  "true",
];

/** No file, process, link or firewall rule of a Kubernetes node is left on the lab's host. */
async function assertClean(lab, host) {
  assert.equal(await lab.on(host, "bash", TRACES.join("\n")), "", `${host} is not clean`);
}

module.exports = { assertClean };
