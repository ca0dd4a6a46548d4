/** The programs that the lab compiles from Go modules, or takes from conda-forge. */
import { lt } from "semver";
import { flannel } from "../../config/networks/flannel";
import { DEFAULT_VERSION, minorOf, releaseFor } from "../../config/releases/versions";
import type { Step } from "./step";

const PULUMI = "v3.248.0";
/** conda-forge has no later Kubernetes. */
const NEWEST_ON_CONDA = 34;
const ETCD = { "3.5": "3.5.36", "3.6": "3.6.17", "3.7": "3.7.4" };

/** A step that resolves and downloads a Go module. */
export function goModule(name: string, inputs: Step["inputs"], ...files: string[]): Step {
  return {
    name: `${name}-module`,
    script: `modules/${name}.sh`,
    seconds: 20,
    inputs,
    files: ["go.sh", ...files],
    programs: ["go"],
  };
}

export function compiled(module: Step, seconds: number): Step {
  const name = module.name.replace(/-module$/, "");
  const inputs = { MODULE: module };
  return { name, script: "modules/compile.sh", seconds, inputs, programs: ["go"], compiles: true };
}

function fromConda(name: string, packages: readonly string[], programs = name): Step {
  const inputs = { PACKAGES: packages.join(" "), PROGRAMS: programs };
  return { name, script: "conda.sh", seconds: 10, inputs, programs: ["micromamba"] };
}

export const pulumi = compiled(goModule("pulumi", { PULUMI }), 300);

export const kubernetesProvider = compiled(
  goModule(
    "kubernetes-provider",
    { PULUMI, REVISION: "v4.0.0-20260115033456-f47bc2d6f199", VERSION: "v4.25.0" },
    "go/kubernetes-provider.go",
  ),
  300,
);

export const clusterModule = goModule(
  "cluster-programs",
  {
    VERSION: DEFAULT_VERSION,
    ETCD: ETCD["3.7"],
    FLANNEL: flannel.versionFor(minorOf(DEFAULT_VERSION)),
    COREDNS: "1.14.6",
    CRICTL: "1.37.0",
  },
  "kubernetes-programs.sh",
  "etcd-programs.sh",
  "go/coredns.go",
);

/** The default Kubernetes and its etcd, with the flanneld, CoreDNS and crictl that every version gets. */
export const clusterPrograms = compiled(clusterModule, 480);

export const containerd = compiled(goModule("containerd", { CONTAINERD: "2.3.7" }), 90);
export const runc: Step = {
  ...compiled(goModule("runc", { RUNC: releaseFor(DEFAULT_VERSION).runc }), 30),
  script: "modules/compile-runc.sh",
  programs: ["go", "gcc", "pkg-config", "/usr/include/seccomp.h"],
};
export const flannelCni = compiled(goModule("flannel-cni", {}, "../stand-ins/flannel-cni/main.go"), 5);
/** The last that reads Endpoints, for a Kubernetes that has no EndpointSlices. */
export const oldCoreDns = fromConda("coredns", ["coredns==1.8.4"]);

/** The lab's etcd of this version's minor line, or its oldest. */
export function etcd(version: string): Step {
  if (!lt(version, "3.7.0-0")) return clusterPrograms;
  const line = lt(version, "3.6.0-0") ? "3.5" : "3.6";
  return compiled(goModule("etcd", { ETCD: ETCD[line] }, "etcd-programs.sh"), 85);
}

export function kubernetes(version: string): Step {
  if (version === DEFAULT_VERSION) return clusterPrograms;
  if (minorOf(version) > NEWEST_ON_CONDA) {
    return compiled(goModule("kubernetes-source", { VERSION: version }, "kubernetes-programs.sh"), 420);
  }
  return fromConda(
    "kubernetes",
    ["client", "node", "server"].map((part) => `kubernetes-${part}==${version.slice(1)}`),
    "kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy",
  );
}
