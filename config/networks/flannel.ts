import type { PodNetwork } from "./types";

export const flannel: PodNetwork = {
  versionFor: () => "0.28.11",
  manifest: (version) => `github.com/flannel-io/flannel/releases/download/v${version}/kube-flannel.yml`,
  daemonSet: "kube-flannel/kube-flannel-ds",
  cniFile: "10-flannel.conflist",
  firewall: ["port=8472/udp"],
  devices: ["flannel"],
  unmanaged: ["flannel*", "cni0"],
  leaves: { links: ["flannel.1"], rules: ["FLANNEL-"], paths: ["/run/flannel", "/opt/cni/bin/flannel"] },
};
