import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { type Arch, downloadsFor } from "../config/downloads";
import { isControlPlane } from "../config/spec";
import { releaseFor } from "../config/versions";
import { hasWork } from "../plan";
import { containerdConfig, registryFiles } from "../plan/containerd";
import { proxyBackends, proxyConfig } from "../plan/endpoint";
import { imageRepository } from "../plan/kubeadm";
import type { NodePlan, Wanted } from "../plan/types";
import type { Script } from "../ssh/script";
import { Leave } from "./leave";
import { Step } from "./step";
import { markValues } from "./values";

export interface HostArgs {
  readonly wanted: Wanted;
  readonly node: NodePlan;
}

/** Marks a host and installs what it lacks. Deleting this resets the host. */
export class Host extends pulumi.ComponentResource {
  readonly node: NodePlan;
  /** The command that later steps on this host depend on. */
  readonly prepared: pulumi.Resource;
  /** Why a worker could not be prepared in this run. A control plane's failure stops the run instead. */
  readonly failure: pulumi.Output<string | undefined>;

  constructor(name: string, { wanted, node }: HostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:Host", name, {}, opts);
    const { host } = node;
    // First, so that the state can undo whatever follows.
    const leave = new Leave(
      `${name}-leave`,
      { host, clusterId: wanted.identity.id, part: "kubernetes" },
      { parent: this },
    );
    const prepare = new Step(
      `${name}-prepare`,
      {
        host,
        title: ["prepare", host.name, wanted.spec.kubernetes.version],
        needed: hasWork(node),
        script: () => prepareScript(wanted, node),
      },
      { parent: this, dependsOn: [leave] },
    );
    this.node = node;
    this.prepared = prepare;
    this.failure = prepare.failure;
    this.registerOutputs();
  }
}

function prepareScript({ spec, identity }: Wanted, { host, facts }: NodePlan): Script {
  const file = (name: string): string => readFileSync(join(__dirname, "host-files", name), "utf8");
  const downloads = (arch: Arch): string[] =>
    downloadsFor(releaseFor(spec.kubernetes.version), arch, spec.downloads.mirror).flatMap((each) => [
      each.name,
      each.version,
      each.url,
      each.checksumUrl,
    ]);
  const backends = proxyBackends(spec);
  const files = {
    "/etc/modules-load.d/muster.conf": file("modules.conf"),
    // Last in order, after the 99-sysctl.conf that stands for /etc/sysctl.conf.
    "/etc/sysctl.d/zz-muster.conf": file("sysctl.conf"),
    "/etc/systemd/system/kubelet.service": file("kubelet.service"),
    "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf": file("10-kubeadm.conf"),
    ...(backends.length > 0 && { "/etc/systemd/system/muster-api-proxy.service": file("muster-api-proxy.service") }),
    ...registryFiles(spec),
  };
  return {
    file: join(__dirname, "host.sh"),
    deadline: 1800,
    values: {
      ...markValues(identity, host),
      REPORT_ONLY: !isControlPlane(host),
      VERSION: spec.kubernetes.version,
      IMAGE_REPOSITORY: imageRepository(spec),
      DOWNLOADS: downloads(facts?.machine === "aarch64" ? "arm64" : "amd64"),
      FILES: Object.entries(files).flat(),
      CONTAINERD_UNIT: file("containerd.service"),
      CONTAINERD_TOML: containerdConfig(spec, facts?.containerdConfig),
      PROXY_CONFIG: backends.length > 0 ? proxyConfig(backends) : "",
    },
  };
}
