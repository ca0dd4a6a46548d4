/** KubeKey v4's `kind: Inventory` document, and a `kind: Config` in the same file, as native settings. */
import type { Layer } from "../../layer";
import type { Role } from "../../schema";
import type { Budget } from "../../text/limits";
import { quoted } from "../../text/terminal";
import { isTree } from "../../text/tree";
import * as cluster from "../cluster";
import * as component from "../components";
import { Draft } from "../draft";
import { Entry } from "../entry";
import { type Host, Inventory } from "../groups";
import { carryPools, EVERY_NODE, isNode, type NodeValue } from "../pools";
import * as registry from "../registries";
import { type Harmless, keysIn, warnOfUnused } from "../unused";
import { unknownMember, warnOfTypos } from "./index";
import { carryNetworkV4 } from "./network";
import { carryProductionV4, type Lookup, nodeValuesV4, withoutDefaultsV4 } from "./production";
import { carryStorageV4 } from "./storage";

const ROLES = new Map<string, Role>([
  ["kube_control_plane", "control-plane"],
  ["kube_worker", "worker"],
  ["etcd", "etcd"],
]);
const LOGIN = { user: "user", port: "port", password: "password", keyPath: "private_key", key: "private_key_content" };
const HARMLESS: Harmless = [
  /^(type=(ssh|local)|container_manager=containerd|port=6443)$/,
  // KubeKey's defaults.
  /^(cluster_name=kubekey|cgroup_driver=systemd|multi_cni=none|ipv4_mask_size=24|ipv6_mask_size=64|mode=ARP)$/,
  /^(deployment_type=external|port=2379|peer_port=2380|token=k8s_etcd|(performance|traffic_priority)=false|renew=true)$/,
];
/** The same by their paths, where a key's name does not say enough. */
const DEFAULTS = [
  /^dns\.nodelocaldns\.enabled=true$/,
  /^kubernetes\.control_plane_endpoint\.(kube_vip|haproxy)\.image\./,
];

/** The first source that sets it wins. Those after it count as used, since they lose in KubeKey too. */
function lookupIn(sources: readonly Entry[]): Lookup {
  return (...path) => {
    const candidates = sources.map((source) => source.get(...path));
    const [winner = candidates[0] as Entry, ...losers] = candidates.filter((entry) => !entry.isBlank);
    for (const loser of losers) loser.take();
    // A template is left unused, and so is named in a warning.
    return typeof winner.value === "string" && winner.value.includes("{{")
      ? new Entry(undefined, winner.place)
      : winner;
  };
}

export function fromKubeKeyV4(document: Entry, config: Entry | undefined, budget: Budget): Layer {
  const spec = document.get("spec");
  const draft = new Draft(spec.get("groups").place);
  const inventory = readInventory(new Inventory(draft, budget), spec);
  for (const host of inventory.hosts.values()) carryHost(inventory, host, spec);
  cluster.checkEtcd(draft, spec.get("groups", "etcd").place);
  const shared = [...(config ? [config.get("spec")] : []), spec.get("vars")];
  carryClusterSettings(draft, lookupIn(shared));
  draft.closeReading();
  carryProductionV4(draft, lookupIn(shared));
  carryNodes(inventory, spec, config?.get("spec"));
  draft.closeReading();
  cluster.admitCilium(draft);
  carryNetworkV4(draft, lookupIn(shared));
  carryStorageV4(draft, lookupIn(shared));
  // `muster check --json` describes the inventory itself, which has no version or network.
  for (const key of Object.keys(draft.stated)) Reflect.deleteProperty(draft.stated, key);
  const unused = keysIn([...spec.unused(), ...(config?.get("spec").unused() ?? [])], HARMLESS);
  warnOfUnused(
    draft,
    [...unused].filter((entry) => !isDefault(entry)),
    HARMLESS,
  );
  return draft.finish({ format: "KubeKey v4 Inventory", defaultUser: "root" });
}

function isDefault({ value, place: { path = [] } }: Entry): boolean {
  const pair = `${path.slice(Math.max(path.indexOf("vars"), 0) + 1).join(".")}=${String(value)}`;
  return DEFAULTS.some((pattern) => pattern.test(pair));
}

/** A `Config` wins over a host's own variables, those over its groups', and those over the shared ones. */
function carryNodes({ draft, hosts }: Inventory, spec: Entry, config: Entry | undefined): void {
  const known = new Map<Entry, NodeValue[]>();
  const valuesIn = (source: Entry, group?: string): NodeValue[] => {
    if (!known.has(source))
      known.set(
        source,
        nodeValuesV4(draft, source).map((each) => ({ ...each, group })),
      );
    return known.get(source) ?? [];
  };
  const nodes = [...hosts.values()].filter(({ name }) => isNode(draft.settings, name));
  const listed = nodes.map(({ name, groups }) => {
    const values = [
      ...valuesIn(spec.get("vars"), EVERY_NODE),
      ...[...groups].flatMap((group) => valuesIn(spec.get("groups", group.name, "vars"), group.name)),
      ...valuesIn(spec.get("hosts", name)),
      ...(config ? valuesIn(config, EVERY_NODE) : []),
    ];
    return { name, values: withoutDefaultsV4(values) };
  });
  carryPools(draft, listed);
}

function readInventory(inventory: Inventory, spec: Entry): Inventory {
  const { draft } = inventory;
  for (const [name, { place }] of spec.get("hosts").entries()) inventory.host(name, place);
  if (inventory.hosts.size === 0) draft.fail(spec.get("hosts").place, "lists no hosts. Write a map of them, by name.");
  const groups = spec
    .get("groups")
    .entries()
    .map(([name, entry]) => [inventory.group(name, entry.place), entry] as const);
  for (const [group, entry] of groups) {
    cluster.warnOfNearMiss(draft, group.name, [...ROLES.keys()], group.place);
    for (const item of entry.get("hosts").items()) {
      // KubeKey accepts localhost without an entry in spec.hosts.
      const host =
        item.text() === "localhost" ? inventory.host("localhost", item.place) : inventory.hosts.get(item.text() ?? "");
      if (host) host.groups.add(group);
      else draft.fail(item.place, unknownMember("host", quoted(item.value)));
    }
    for (const item of entry.get("groups").items()) {
      const child = inventory.groups.get(item.text() ?? "");
      if (child) child.parents.add(group);
      else draft.fail(item.place, unknownMember("group", quoted(item.value)));
    }
  }
  for (const [group] of groups) inventory.depthOf(group);
  return inventory;
}

function carryHost(inventory: Inventory, host: Host, spec: Entry): void {
  const { draft } = inventory;
  const { name } = host;
  const own = spec.get("hosts", name);
  const roles = new Set([...inventory.groupsOf(host)].flatMap((group) => ROLES.get(group.name) ?? []));
  if (roles.size === 0) {
    own.take();
    return cluster.warnOfNoRole(draft, name, host.place);
  }
  const groupVars = [...host.groups].reverse().map((group) => spec.get("groups", group.name, "vars"));
  const sources = [own, ...groupVars.filter(({ value }) => isTree(value)), spec.get("vars")];
  inventory.budget.spend("values", 4 * sources.length, host.place);
  const find = lookupIn(sources);
  const [given, internal] = [find("connector", "host"), find("internal_ipv4")];
  const isLocal = find("connector", "type").value === "local" || name === "localhost";
  if (isLocal) draft.warn(host.place, "Muster has no local connector. It logs in to this host over SSH too.");
  const fallback = isLocal && !internal.isBlank ? internal : new Entry(name, host.place);
  draft.addHost(name, roles, given.isBlank ? fallback : given, host.place);
  cluster.setInternalAddress(draft, name, internal);
  warnOfTypos(draft, own.get("connector"));
  // KubeKey does not read `private_key_path`, but real files have it, and its meaning is clear.
  if (find("connector", "private_key").isBlank)
    draft.copy(["hosts", name, "ssh", "keyPath"], find("connector", "private_key_path"));
  for (const [native, key] of Object.entries(LOGIN)) draft.copy(["hosts", name, "ssh", native], find("connector", key));
  for (const source of sources.toReversed()) {
    const labels = source.get("kubernetes", "custom_labels");
    inventory.budget.spend("values", labels.entries().length, host.place);
    cluster.carryLabels(draft, name, labels);
  }
}

function carryClusterSettings(draft: Draft, find: Lookup): void {
  const version = find("kubernetes", "kube_version");
  cluster.setVersion(draft, version.isBlank && !find("kube_version").isBlank ? find("kube_version") : version);
  cluster.setNetwork(draft, find("cni", "type"), find("cni", "pod_cidr"), find("cni", "service_cidr"));
  // Muster's proxy on each node replaces every type of KubeKey endpoint, so only the endpoint's name is kept.
  cluster.addCertificateNames(draft, find("kubernetes", "control_plane_endpoint", "host"));
  cluster.addCertificateNames(draft, find("kubernetes", "apiserver", "certSANs"));
  component.setArguments(draft, "apiServer", find("kubernetes", "apiserver", "extra_args"));
  component.setArguments(draft, "controllerManager", find("kubernetes", "controller_manager", "extra_args"));
  component.setArguments(draft, "scheduler", find("kubernetes", "scheduler", "extra_args"));
  component.setArguments(draft, "kubelet", find("kubernetes", "kubelet", "extra_args"));
  draft.copy([...component.KUBE_PROXY, "mode"], find("kubernetes", "kube_proxy", "mode"));
  component.setConfiguration(draft, component.KUBE_PROXY, find("kubernetes", "kube_proxy", "config"));
  component.setMaxPods(draft, find("kubernetes", "kubelet", "max_pod"));
  draft.copy(["images", "kubernetes"], find("kubernetes", "image_repository"));
  registry.addMirrors(draft, "docker.io", find("cri", "registry", "mirrors"));
  registry.addInsecureRegistries(draft, find("cri", "registry", "insecure_registries"));
  for (const login of find("cri", "registry", "auths").items()) {
    const name = login.get("registry").text();
    if (name === undefined) continue;
    registry.setRegistryLogin(draft, name, login);
    registry.setSwitch(draft, name, "skipVerify", login.get("skip_tls_verify"));
  }
}
