import type { Addon } from "./types";

export const metricsServer: Addon = {
  release: "metrics-server",
  namespace: "kube-system",
  // These hold metrics-server 0.8.1, 0.7.2 and 0.6.4.
  versions: [
    [31, "3.13.1"],
    [27, "3.12.2"],
    [25, "3.11.0"],
  ],
  source: (version) =>
    `github.com/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-${version}/metrics-server-${version}.tgz`,
  values: ({ kubernetes }) => ({
    // Not in `args`, which an operator's own would replace.
    defaultArgs: [
      "--cert-dir=/tmp",
      "--kubelet-preferred-address-types=InternalIP",
      "--kubelet-use-node-status-port",
      "--metric-resolution=15s",
      // A kubelet signs its own certificate, unless it asks the cluster for one.
      ...(kubernetes.kubeadm.kubelet.serverTLSBootstrap ? [] : ["--kubelet-insecure-tls"]),
    ],
  }),
};
