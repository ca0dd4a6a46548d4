/** What the lab makes of its programs: hosts' disks, image layers and the mirror's files. */
import { major } from "semver";
import { flannel } from "../../config/networks/flannel";
import { minorOf, releaseFor } from "../../config/releases/versions";
import { ARCH, MIRROR_URL, REGISTRY } from "../settings";
import * as programs from "./programs";
import type { Step } from "./step";

/** What the product installs with apt when a host lacks it. */
const HOST_PACKAGES =
  "age ca-certificates conntrack curl docker.io ethtool haproxy iproute2 iptables keepalived kmod procps rclone socat";

export const debian: Step = {
  name: "debian",
  seconds: 100,
  // The last two are for kube-proxy's image.
  inputs: { PACKAGES: `${HOST_PACKAGES} ipset nftables`, APT_URL: `${MIRROR_URL}/debian` },
  files: ["apt-index.sh"],
  programs: ["mmdebstrap", "dpkg-scanpackages", "systemctl"],
};

export const ufw: Step = {
  name: "ufw",
  script: "debian-package.sh",
  seconds: 30,
  inputs: { PACKAGE: "ufw" },
  programs: ["mmdebstrap"],
};

export const commonLayers: Step = {
  name: "common-layers",
  script: "layers/common-layers.sh",
  seconds: 5,
  inputs: { DEBIAN: debian },
  files: ["layer.sh", "web-server.sh"],
};

export const pauseLayer: Step = {
  name: "pause-layer",
  script: "layers/pause-layer.sh",
  seconds: 1,
  inputs: {},
  files: ["layer.sh", "../stand-ins/pause.c"],
  programs: ["gcc"],
};

/** Its folder holds one layer, named "layer". */
function programLayer(name: string, from: Step, names: string, to: string): Step {
  const inputs = { LAYER: "layer", FROM: from, PROGRAMS: names, TO: to };
  return { name: `${name}-layer`, script: "layers/program-layer.sh", seconds: 1, inputs, files: ["layer.sh"] };
}

export const flannelLayer = programLayer("flannel", programs.clusterPrograms, "flanneld", "/opt/bin");
export const flannelCniLayer = programLayer("flannel-cni", programs.flannelCni, "flannel", "/");

export function etcdLayer(etcdVersion: string): Step {
  return programLayer("etcd", programs.etcd(etcdVersion), "etcd etcdctl etcdutl", "/usr/local/bin");
}

/** Before 1.21, the newer CoreDNS never becomes Ready. */
export function coreDnsLayer(version: string): Step {
  return programLayer(
    "coredns",
    minorOf(version) < 21 ? programs.oldCoreDns : programs.clusterPrograms,
    "coredns",
    "/",
  );
}

/** One of the minor line that this version's kubeadm takes, or the lab's oldest. */
export function stackedEtcdLayer(version: string): Step {
  return etcdLayer(minorOf(version) === 34 ? "3.6.0" : releaseFor(version).etcd);
}

export function kubernetesLayers(version: string): Step {
  const inputs = { KUBERNETES: programs.kubernetes(version), VERSION: version, REGISTRY };
  return { name: "kubernetes-layers", script: "layers/kubernetes-layers.sh", seconds: 5, inputs, files: ["layer.sh"] };
}

export function downloads(version: string): Step {
  const { containerd, etcd, runc, cniPlugins, crictl } = releaseFor(version);
  return {
    name: "downloads",
    seconds: 10,
    inputs: {
      ARCH,
      DEBIAN: debian,
      KUBERNETES: programs.kubernetes(version),
      CLUSTER_PROGRAMS: programs.clusterPrograms,
      CLUSTER_MODULE: programs.clusterModule,
      VERSION: version,
      CONTAINERD: containerd,
      ...(major(containerd) >= 2 && { CONTAINERD_PROGRAMS: programs.containerd, RUNC_PROGRAM: programs.runc }),
      ETCD: programs.etcd(etcd),
      ETCD_RELEASE: etcd,
      RUNC: runc,
      CNI: cniPlugins,
      CRICTL: crictl,
      FLANNEL: flannel.versionFor(minorOf(version)),
    },
  };
}

/** All that hosts, mirror and registry need for one version of Kubernetes. */
export function stepsFor(version: string): Step[] {
  const etcd = [stackedEtcdLayer(version), etcdLayer(releaseFor(version).etcd)];
  const network = [coreDnsLayer(version), flannelLayer, flannelCniLayer];
  return [downloads(version), kubernetesLayers(version), commonLayers, pauseLayer, ...etcd, ...network];
}
