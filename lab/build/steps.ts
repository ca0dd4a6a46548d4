import { DEFAULT_VERSION, minorOf, releaseFor } from "../../config/versions";
import { ARCH, MIRROR_URL, REGISTRY } from "../settings";
import type { Step } from "./step";

const PULUMI = "v3.248.0";
export const ETCD = "3.5.36";

/** What the product installs with apt when a host lacks it. */
const HOST_PACKAGES = "ca-certificates conntrack curl docker.io ethtool haproxy iproute2 iptables kmod procps socat";

function goStep(name: string, seconds: number, inputs: Step["inputs"], ...files: string[]): Step {
  return { name, seconds, inputs, files: ["go.sh", ...files], programs: ["go"] };
}

export const pulumi = goStep("pulumi", 310, { PULUMI });

export const kubernetesProvider = goStep(
  "kubernetes-provider",
  440,
  { PULUMI, REVISION: "v4.0.0-20260115033456-f47bc2d6f199", VERSION: "v4.25.0" },
  "go/kubernetes-provider.go",
);

const etcd = goStep("etcd", 85, { ETCD });

export const nodePrograms = goStep(
  "node-programs",
  120,
  {
    FLANNEL: releaseFor(DEFAULT_VERSION).flannel,
    COREDNS: "1.13.1",
    CRICTL: "1.34.0",
    KUBERNETES: kubernetes(DEFAULT_VERSION),
  },
  "go/coredns.go",
);

const flannelCni = goStep("flannel-cni", 5, {}, "../stand-ins/flannel-cni/main.go");

export const debian: Step = {
  name: "debian",
  seconds: 100,
  inputs: { PACKAGES: HOST_PACKAGES, APT_URL: `${MIRROR_URL}/debian` },
  programs: ["mmdebstrap", "dpkg-scanpackages", "systemctl"],
};

export const commonLayers: Step = {
  name: "common-layers",
  seconds: 5,
  inputs: { DEBIAN: debian, ETCD: etcd, NODE_PROGRAMS: nodePrograms, FLANNEL_CNI: flannelCni },
  files: ["layer.sh", "web-server.sh"],
};

export function kubernetes(version: string): Step {
  return { name: "kubernetes", seconds: 10, inputs: { VERSION: version, REGISTRY }, programs: ["micromamba"] };
}

export function kubernetesLayers(version: string): Step {
  return { name: "kubernetes-layers", seconds: 5, inputs: { KUBERNETES: kubernetes(version) }, files: ["layer.sh"] };
}

/** For the versions under which the newer CoreDNS never becomes Ready. */
export function oldCoreDns(version: string): Step | undefined {
  if (minorOf(version) >= 21) return undefined;
  return {
    name: "old-coredns",
    seconds: 5,
    inputs: { COREDNS: "1.8.4" },
    files: ["layer.sh"],
    programs: ["micromamba"],
  };
}

export function downloads(version: string): Step {
  const { containerd, etcd: etcdRelease, runc, cniPlugins, crictl, flannel } = releaseFor(version);
  return {
    name: "downloads",
    seconds: 10,
    inputs: {
      ARCH,
      DEBIAN: debian,
      KUBERNETES: kubernetes(version),
      NODE_PROGRAMS: nodePrograms,
      VERSION: version,
      CONTAINERD: containerd,
      ETCD: etcd,
      ETCD_RELEASE: etcdRelease,
      RUNC: runc,
      CNI: cniPlugins,
      CRICTL: crictl,
      FLANNEL: flannel,
    },
  };
}

/** All that hosts, mirror and registry need for one version of Kubernetes. */
export function stepsFor(version: string): Step[] {
  return [downloads(version), kubernetesLayers(version), commonLayers, oldCoreDns(version) ?? []].flat();
}
