/** The settings that KubeKey and Kubespray share, under other names. Each function copies one into a draft. */
import { isIP } from "node:net";
import { isRange, joinPort } from "../addresses";
import { rawHosts, treeAt } from "../layer";
import { DEFAULT_VERSION } from "../releases/versions";
import type { Place } from "../text/place";
import { firstFew, quoted } from "../text/terminal";
import { valueAt } from "../text/tree";
import type { Draft } from "./draft";
import type { Entry } from "./entry";

const INSTEAD = "in the stack's config";

const commaSeparated = (text: string): string[] => text.split(",").map((part) => part.trim());

export function setVersion(draft: Draft, entry: Entry): void {
  const version = (draft.stated.version = entry.text()?.trim());
  if (version === undefined) {
    return draft.assume(
      entry.place,
      `is not set. Unless the stack sets kubernetes.version, a new cluster gets ${DEFAULT_VERSION} and a running one keeps its version.`,
      ["kubernetes", "version"],
    );
  }
  const [, plain, flavour] = /^(.*?)(?:[-+](k3s|k8e)\d*)?$/s.exec(version) ?? [];
  if (flavour) {
    const message = `asks for ${flavour}, but Muster runs kubeadm. To accept that, set kubernetes.version ${INSTEAD}.`;
    draft.refuse(entry.place, message, ["kubernetes", "version"], { kubernetes: { version } });
  }
  draft.set(["kubernetes", "version"], plain?.replace(/^(?=\d)/, "v"), entry.place);
}

/** The networks that a reading installs. They are spelled out, since a new one must not reach an earlier reading. */
const FIRST_NETWORKS = ["flannel", "calico"];
const THIRD_NETWORKS = [...FIRST_NETWORKS, "cilium"];

function notInstalled(name: string, installed: readonly string[]): string {
  const remedy = `Set kubernetes.network ${INSTEAD} to {manifest: FILE}, ${installed.join(", ")} or none.`;
  return `Muster does not install ${quoted(name)}. ${remedy}`;
}

function setPlugin(draft: Draft, place: Place, installed: readonly string[]): void {
  const [name, path] = [draft.stated.network ?? "calico", ["kubernetes", "network"]];
  draft.set(path, installed.includes(name) ? name : "none", place);
  if (![...installed, "none", "cni"].includes(name))
    draft.refuse(place, notInstalled(name, installed), path, treeAt(path, name));
}

/** Reads the network's name again, as the third reading does. */
export function admitCilium(draft: Draft): void {
  const place = draft.locate(["kubernetes", "network"]);
  draft.withdraw(place, notInstalled(draft.stated.network ?? "calico", FIRST_NETWORKS));
  setPlugin(draft, place, THIRD_NETWORKS);
}

/** A setting that the file omits gets KubeKey's and Kubespray's default, not Muster's. */
export function setNetwork(draft: Draft, plugin: Entry, pods: Entry, services: Entry): void {
  draft.stated.network = plugin.text();
  setPlugin(draft, plugin.place, FIRST_NETWORKS);
  setRange(draft, "podsCidr", pods, "10.233.64.0/18");
  setRange(draft, "servicesCidr", services, "10.233.0.0/18");
}

function setRange(draft: Draft, key: "podsCidr" | "servicesCidr", entry: Entry, fallback: string): void {
  const text = (draft.stated[key] = entry.text()) ?? fallback;
  const ranges = commaSeparated(text);
  const [range, ...more] = ranges.filter((each) => isIP(each.split("/")[0] ?? "") !== 6);
  if (more.length > 0 || (range !== undefined && !isRange(range))) {
    return draft.fail(entry.place, `${quoted(text)} is not an IPv4 range. Write it like ${fallback}.`);
  }
  if (range === undefined || ranges.length > 1) {
    const message = `has an IPv6 range, but Muster builds IPv4 clusters. To accept that, set kubernetes.${key} ${INSTEAD}.`;
    draft.refuse(entry.place, message, ["kubernetes", key], treeAt(["kubernetes", key], text));
  }
  draft.set(["kubernetes", key], range, entry.place);
}

/** The IPv4 half, if it is a dual-stack pair. */
export function ipv4Half(entry: Entry): unknown {
  const text = entry.text();
  if (text === undefined) return entry.take();
  const halves = commaSeparated(text);
  return halves.length === 2 && halves.some((half) => isIP(half) === 6)
    ? halves.find((half) => isIP(half) !== 6)
    : halves.join(",");
}

export function setInternalAddress(draft: Draft, name: string, entry: Entry): void {
  const address = ipv4Half(entry);
  const path = ["hosts", name, "internalAddress"];
  if (address !== valueAt(draft.settings, ["hosts", name, "address"])) draft.set(path, address, entry.place);
}

export function setEndpoint(draft: Draft, host: Entry, port: Entry): void {
  const name = host.text();
  if (name === undefined) return;
  const endpoint = joinPort(name, 0).replace(/0$/, () => port.text() ?? "6443");
  draft.set(["kubernetes", "endpoint"], endpoint, host.place);
}

export function addCertificateNames(draft: Draft, names: Entry): void {
  for (const item of names.items()) draft.append(["kubernetes", "certificateNames"], item.text(), item.place);
}

export function checkEtcd(draft: Draft, group: Place): void {
  const hosts = rawHosts(draft.settings);
  const members = hosts.filter(({ roles }) => roles.includes("etcd"));
  const names = (some: typeof hosts): string => firstFew(some.map(({ name }) => name));
  const count = members.length;
  if (count === 2) {
    const message = `etcd has two members (${names(members)}), so losing either stops the cluster. List an odd number.`;
    return draft.fail(group, message);
  }
  if (count > 0 && count % 2 === 0) {
    draft.warn(group, `${count} etcd members survive no more failures than ${count - 1}. List an odd number.`);
  }
  const others = hosts.filter(({ roles }) => roles.includes("control-plane") && !roles.includes("etcd"));
  if (count > 0 && others.length > 0 && members.every(({ roles }) => roles.includes("control-plane"))) {
    draft.warn(group, `has only control planes, so a new cluster gets a member on all of them, ${names(others)} too.`);
  }
}

export function carryLabels(draft: Draft, name: string, labels: Entry): void {
  for (const [key, label] of labels.entries())
    draft.set(["hosts", name, "labels", key], label.take() ?? "", label.place);
}

export function warnOfNoRole(draft: Draft, name: string, place: Place): void {
  draft.warn(place, `${quoted(name)} is not a control plane, a worker or an etcd member, so it is left out.`);
}

/** Any name is a legal group, so a typo in the name of a role's group would otherwise silently leave its hosts without the role. */
export function warnOfNearMiss(draft: Draft, group: string, roleGroups: readonly string[], place: Place): void {
  if (roleGroups.includes(group)) return;
  const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, "").replace(/s$/, "");
  const meant = roleGroups.find((name) => plain(name) === plain(group));
  if (meant) draft.warn(place, `the group ${quoted(group)} gives no role. Did you mean "${meant}"?`);
}
