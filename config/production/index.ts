/** Resolves pools and files into what each node has, and the production settings into kubeadm's. */
import type { Parsed } from "../schema";
import { parseTaint, taintId } from "../schema/names";
import type { Pool } from "../schema/nodes";
import { merge, type Path, type Tree } from "../text/tree";
import { expanded, withMounts } from "./control-plane";
import { type NodeFile, productionFiles, readersOf, readFiles } from "./node-files";

type ListedHost = Parsed["hosts"][string];

/** What a node has besides the cluster's settings: its pool's, overridden by its own. */
export interface NodeSettings {
  readonly kubelet: Tree;
  readonly kubeletArgs: Readonly<Record<string, string>>;
  readonly containerd: { readonly config: Tree };
  readonly sysctls: Readonly<Record<string, string>>;
  readonly modules: readonly string[];
  /** Sorted by path. */
  readonly files: readonly NodeFile[];
}

/** A pool or a host that has settings for the kubelet, containerd or the kernel. */
export interface NodeSection extends Pick<Pool, "kubelet" | "kubeletArgs" | "containerd" | "sysctls" | "modules"> {
  readonly path: Path;
}

export interface Resolved {
  readonly kubernetes: Parsed["kubernetes"];
  /** By host name. */
  readonly nodeSettings: ReadonlyMap<string, NodeSettings>;
  readonly nodeSections: readonly NodeSection[];
}

export function schedulingOf(host: ListedHost, pool?: Pool): Pick<Pool, "labels" | "taints"> {
  const taints = [...(pool?.taints ?? []), ...host.taints].map((each) => [taintId(parseTaint(each)), each] as const);
  return { labels: { ...pool?.labels, ...host.labels }, taints: [...new Map(taints).values()] };
}

function sectionsOf(top: string, owners: Readonly<Record<string, Pool>>): NodeSection[] {
  return Object.entries(owners).flatMap(([name, { kubelet, kubeletArgs, containerd, sysctls, modules }]) => {
    const section = { kubelet, kubeletArgs, containerd, sysctls, modules };
    return Object.values(section).some(Boolean) ? { ...section, path: [top, name] } : [];
  });
}

/** By host name. A pool's file replaces a shared one at the same path, and a host's own replaces both. */
function filesByNode({ hosts, pools, files }: Parsed, ofControlPlanes: NodeFile[]): Map<string, NodeFile[]> {
  const shared = readFiles(files);
  const ofPools = new Map(Object.entries(pools).map(([name, pool]) => [name, readFiles(pool.files, ["pools", name])]));
  const nodes = Object.entries(hosts).filter(([, { roles }]) =>
    roles.some((role) => /^(control-plane|worker)$/.test(role)),
  );
  return new Map(
    nodes.map(([name, host]) => {
      const isForHost = ({ path }: NodeFile): boolean => {
        const { roles, pools: named } = files[path] ?? {};
        return (
          (!roles && !named) ||
          !!roles?.some((role) => host.roles.includes(role)) ||
          !!named?.some((each) => each === host.pool)
        );
      };
      const all = [
        ...(host.roles.includes("control-plane") ? ofControlPlanes : []),
        ...shared.filter(isForHost),
        ...((host.pool !== undefined && ofPools.get(host.pool)) || []),
        ...readFiles(host.files, ["hosts", name]),
      ];
      return [
        name,
        [...new Map(all.map((file) => [file.path, file])).values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
      ];
    }),
  );
}

export function resolve(parsed: Parsed): Resolved {
  const { hosts, pools } = parsed;
  const withFlags = expanded(parsed.kubernetes);
  const files = filesByNode(parsed, productionFiles(withFlags));
  const onControlPlane = (name: string): boolean => !!hosts[name]?.roles.includes("control-plane");
  // All control planes share one ClusterConfiguration, so the plan refuses a mounted file that one of them lacks.
  const listed = [...files].flatMap(([name, own]) => (onControlPlane(name) ? own.map(({ path }) => path) : []));
  const kubernetes = withMounts(withFlags, listed);

  const settingsOf = (name: string, own: readonly NodeFile[]): NodeSettings => {
    const host = hosts[name] as ListedHost;
    const layers: Pool[] = [pools[host.pool ?? ""] ?? [], host].flat();
    const merged = (pick: (layer: Pool) => Tree | undefined): Tree => merge(...layers.map((each) => pick(each) ?? {}));
    const kubelet = merged((each) => each.kubelet);
    const kubeletArgs = merged((each) => each.kubeletArgs) as Record<string, string>;
    const config = merged((each) => each.containerd?.config);
    const readers = {
      containerd: [parsed.containerd.config, config],
      kubelet: [kubernetes.kubeadm.kubelet, kubernetes.kubeletArgs, kubelet, kubeletArgs],
      cluster: onControlPlane(name) ? kubernetes.kubeadm.cluster : {},
    };
    return {
      kubelet,
      kubeletArgs,
      containerd: { config },
      sysctls: merged((each) => each.sysctls) as Record<string, string>,
      modules: [...new Set(layers.flatMap(({ modules = [] }) => modules))].sort(),
      files: own.map((file) => ({ ...file, readers: readersOf(file.path, readers) })),
    };
  };
  return {
    kubernetes,
    nodeSettings: new Map([...files].map(([name, own]) => [name, settingsOf(name, own)])),
    nodeSections: [...sectionsOf("pools", pools), ...sectionsOf("hosts", hosts)],
  };
}
