/** KubeKey's `kind: Cluster` document, as native settings. */
import type { Layer } from "../layer";
import type { Role } from "../schema";
import { listOf, type Tree, treeOf } from "../tree";

const GROUPS: Record<string, Role> = {
  master: "control-plane",
  "control-plane": "control-plane",
  worker: "worker",
  etcd: "etcd",
};

export function fromKubeKey(source: string, document: Tree): Layer {
  const spec = treeOf(document.spec);
  const problems: string[] = [];
  const hosts = new Map<string, Tree & { roles: Role[] }>();
  for (const [index, host] of listOf(spec.hosts).map(treeOf).entries()) {
    const name = String(host.name);
    if (hosts.has(name)) problems.push(`${source}: spec.hosts[${index}]: duplicate name "${name}". Rename one.`);
    hosts.set(name, {
      address: host.address ?? host.internalAddress,
      internalAddress: host.internalAddress,
      labels: host.labels,
      roles: [],
      ssh: { user: host.user, port: host.port, password: host.password, keyPath: host.privateKeyPath },
    });
  }
  for (const [group, role] of Object.entries(GROUPS)) {
    for (const name of listOf(treeOf(spec.roleGroups)[group]).map(String)) {
      const host = hosts.get(name);
      if (host) host.roles.push(role);
      else problems.push(`${source}: spec.roleGroups.${group}: unknown host "${name}". Add it to spec.hosts.`);
    }
  }
  const [endpoint, kubernetes, network] = [spec.controlPlaneEndpoint, spec.kubernetes, spec.network].map(treeOf);
  const settings = {
    hosts: Object.fromEntries([...hosts].filter(([, host]) => host.roles.length > 0)),
    kubernetes: {
      version: kubernetes?.version,
      dnsDomain: kubernetes?.dnsDomain ?? kubernetes?.clusterName,
      network: network?.plugin,
      podsCidr: network?.kubePodsCIDR,
      servicesCidr: network?.kubeServiceCIDR,
      endpoint: endpoint?.address ? `${String(endpoint.address)}:${String(endpoint.port ?? 6443)}` : undefined,
      certificateNames: endpoint?.domain ? [endpoint.domain] : undefined,
    },
    images: { kubernetes: kubernetes?.imageRepo },
  };
  return { source, settings, problems };
}
