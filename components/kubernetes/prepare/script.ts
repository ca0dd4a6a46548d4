import { builtInNetwork } from "../../../config/networks";
import { isControlPlane, type Spec } from "../../../config/spec";
import { proxyBackends, proxyConfig } from "../../../plan/kubernetes/endpoint";
import { firewallRules } from "../../../plan/kubernetes/nodes/firewall";
import { containerdOn } from "../../../plan/kubernetes/nodes/runtime";
import type { NodePlan, RuntimePart } from "../../../plan/kubernetes/types";
import type { Owner } from "../../../plan/membership/types";
import { containerdConfig, registryFiles } from "../../../plan/render/containerd";
import { imageRepository } from "../../../plan/render/kubeadm";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { type DownloadInputs, downloadValues, type Files, filesOf, type MarkInputs, markValues } from "../values";
import { type ProductionInputs, productionValues, readTemplate } from "./production";

const script = declareScript<
  MarkInputs &
    DownloadInputs &
    ProductionInputs & {
      REPORT_ONLY: boolean;
      LOCK_SECONDS: number;
      PERMISSIVE_SELINUX: boolean;
      FIREWALL_RULES: string[];
      FILES: Files;
      POD_DEVICES: readonly string[];
      /** The runtime programs that Muster installed and now upgrades. Only on a host that is drained or has not joined. */
      FOLLOWING: readonly RuntimePart[];
      OWN_CONTAINERD: boolean;
      REPAIRS: boolean;
    } & Record<"VERSION" | "CLUSTER_RANGES" | "CONTAINERD_UNIT" | "CONTAINERD_TOML", string> &
    Record<"IMAGE_REPOSITORY" | "HOSTS_LINE" | "PROXY_CONFIG", Optional>
>(__dirname, "prepare.sh", 1800);

export const SYSCTL_PATH = "/etc/sysctl.d/zz-muster.conf";

/** The units and settings that every node gets, by path. */
export function setupFiles(spec: Spec): Record<string, string> {
  return {
    "/etc/modules-load.d/muster.conf": readTemplate("modules.conf"),
    // Last in order, after the 99-sysctl.conf that stands for /etc/sysctl.conf.
    [SYSCTL_PATH]: readTemplate("sysctl.conf"),
    "/etc/systemd/system/kubelet.service": readTemplate("kubelet.service"),
    "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf": readTemplate("10-kubeadm.conf"),
    ...(proxyBackends(spec).length > 0 && {
      "/etc/systemd/system/muster-api-proxy.service": readTemplate("muster-api-proxy.service"),
    }),
  };
}

export function prepareScript(
  { spec, identity }: Owner,
  { host, facts, action, repairs }: Pick<NodePlan, "host" | "facts"> & Partial<Pick<NodePlan, "action" | "repairs">>,
  following: readonly RuntimePart[] = [],
  reportOnly = !isControlPlane(host),
): Script<never> {
  const backends = proxyBackends(spec);
  // The action "update" runs on all nodes at once, so it must not change containerd's config.
  const keepsConfig = action === "update" && following.length === 0 && !facts?.pullsLocally;
  const ownRepository = spec.kubernetes.kubeadm.cluster.imageRepository;
  return script({
    ...markValues(identity, host),
    ...productionValues(spec, host, facts),
    REPORT_ONLY: reportOnly,
    VERSION: spec.kubernetes.version,
    IMAGE_REPOSITORY: typeof ownRepository === "string" ? ownRepository : imageRepository(spec),
    ...downloadValues(spec, facts),
    CLUSTER_RANGES: `${spec.kubernetes.podsCidr},${spec.kubernetes.servicesCidr}`,
    LOCK_SECONDS: spec.system.packageLockTimeout,
    PERMISSIVE_SELINUX: spec.system.permissiveSelinux,
    FIREWALL_RULES: spec.system.openFirewall ? firewallRules(host, spec) : [],
    FILES: filesOf({ ...setupFiles(spec), ...registryFiles(spec) }),
    POD_DEVICES: builtInNetwork(spec.kubernetes.network)?.unmanaged ?? [],
    CONTAINERD_UNIT: readTemplate("containerd.service"),
    CONTAINERD_TOML: containerdConfig(
      spec,
      facts?.containerdConfig,
      keepsConfig ? undefined : containerdOn(spec, facts, following.includes("containerd")),
      host,
    ),
    FOLLOWING: following,
    OWN_CONTAINERD: spec.containerd.version !== undefined,
    REPAIRS: !!repairs,
    HOSTS_LINE: spec.inherited?.hostsLine,
    PROXY_CONFIG: backends.length > 0 ? proxyConfig(backends) : "",
  });
}
