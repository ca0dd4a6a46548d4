/** KubeKey's `kind: Cluster` document, v1alpha1 and v1alpha2, as native settings. */
import type { Layer } from "../../layer";
import type { Role } from "../../schema";
import { type Budget, checkLimit } from "../../text/limits";
import { firstFew, quoted } from "../../text/terminal";
import { treeOf } from "../../text/tree";
import {
  admitCilium,
  carryLabels,
  checkEtcd,
  ipv4Half,
  setInternalAddress,
  warnOfNearMiss,
  warnOfNoRole,
} from "../cluster";
import { duplicateName } from "../documents";
import { Draft } from "../draft";
import { Entry } from "../entry";
import { keysIn, warnOfUnused } from "../unused";
import { carryAddons } from "./addons";
import { carryNetwork } from "./network";
import { carryProduction } from "./production";
import { carryClusterSettings, HARMLESS, ignoreUnchosen } from "./settings";

const ROLES = new Map<string, Role>([
  ["master", "control-plane"],
  ["control-plane", "control-plane"],
  ["worker", "worker"],
  ["etcd", "etcd"],
]);
const LOGIN = { user: "user", port: "port", password: "password", keyPath: "privateKeyPath", key: "privateKey" };
const PADDING_HINT = " KubeKey drops a range's padding: write node0[1:3] for node01.";

interface Listed {
  readonly entry: Entry;
  readonly roles: Set<Role>;
}

export function fromKubeKey(document: Entry, budget: Budget): Layer {
  const spec = document.like("spec");
  const groups = spec.like("roleGroups");
  const draft = new Draft(groups.place);
  const hosts = listHosts(draft, spec.like("hosts"));
  if (hosts.size > 0) assignRoles(draft, groups, hosts, budget);
  for (const [name, host] of hosts) carryHost(draft, name, host);
  checkEtcd(draft, groups.get("etcd").place);
  const isFirstRelease = /v1alpha1$/.test(document.like("apiVersion").text() ?? "");
  carryClusterSettings(draft, spec, isFirstRelease);
  draft.closeReading();
  carryProduction(draft, spec);
  draft.closeReading();
  admitCilium(draft);
  carryNetwork(draft, spec);
  carryAddons(draft, spec.like("addons"));
  ignoreUnchosen(draft, spec);
  for (const key of ["kind", "metadata", "status"]) document.like(key).take();
  warnOfUnused(draft, keysIn(document.unused(), HARMLESS), HARMLESS);
  return draft.finish({ format: "KubeKey Cluster", defaultUser: "root" }, ({ path = [] }) =>
    path[1] === "addons" ? path.slice(0, 2) : path,
  );
}

function listHosts(draft: Draft, list: Entry): Map<string, Listed> {
  const hosts = new Map<string, Listed>();
  const items = Array.isArray(list.value) ? list.items() : [];
  checkLimit("hosts", items.length, list.place);
  if (items.length === 0)
    draft.fail(list.place, "lists no hosts. Write a list, like [{name: node1, address: 192.0.2.10}].");
  for (const entry of items) {
    warnOfTypos(draft, entry);
    const name = entry.like("name").text();
    const twin = hosts.get(name ?? "");
    if (name === undefined) {
      draft.fail(
        entry.place,
        "has no name. Write the host like {name: node1, address: 192.0.2.10}, with those spaces.",
      );
    } else if (twin) {
      draft.fail(entry.place, duplicateName(name, twin.entry.place.line));
    } else {
      hosts.set(name, { entry, roles: new Set() });
    }
  }
  return hosts;
}

/** Warns of typos that leave valid YAML with a key that has no value. The key may hold a password, so it is never shown. */
export function warnOfTypos(draft: Draft, host: Entry): void {
  const known = /^(name|address|internalAddress|labels|arch|timeout|user|port|privateKey(Path)?)$/i;
  for (const [key, value] of Object.entries(treeOf(host.value))) {
    if (value !== null || known.test(key)) continue;
    const place = { ...host.get(key).place, path: host.place.path };
    const [, word] = /^(name|address|internalAddress|user|port|password|privateKeyPath|arch)[:=：]/i.exec(key) ?? [];
    if (word) draft.warn(place, `${word} is not read. Put a colon and a space after it.`);
    else if (key === "password") draft.warn(place, "password is empty. If it starts with # or &, put it in quotes.");
    else draft.warn(place, "has a key with no value. If a password holds a comma, put the password in quotes.");
  }
}

export function unknownMember(kind: "host" | "group", names: string): string {
  return `unknown ${kind} ${names}. Add it to spec.${kind}s, or take it out of the group.`;
}

function assignRoles(draft: Draft, groups: Entry, hosts: ReadonlyMap<string, Listed>, budget: Budget): void {
  for (const [group, members] of groups.entries()) {
    const role = ROLES.get(group);
    warnOfNearMiss(draft, group, [...ROLES.keys()], members.place);
    if (group === "registry" && members.items().length > 0) {
      draft.warn(members.place, "Muster installs no image registry. Keep the one that runs there.");
    }
    for (const item of members.items()) {
      const unknown: string[] = [];
      for (const name of expandRange(draft, item, budget)) {
        if (!hosts.has(name)) unknown.push(name);
        else if (role) hosts.get(name)?.roles.add(role);
      }
      if (unknown.length === 0) continue;
      const hint = /\[0\d/.test(item.text() ?? "") ? PADDING_HINT : "";
      draft.fail(item.place, unknownMember("host", firstFew(unknown.map(quoted))) + hint);
    }
  }
}

/** `prefix[a:b]`. As in KubeKey, padding and any text after the bracket are dropped. */
function expandRange(draft: Draft, item: Entry, budget: Budget): string[] {
  const text = item.text();
  if (text === undefined) {
    draft.fail(item.place, "must be a host's name, or a range like node[1:3].");
    return [];
  }
  const [, prefix = "", from, to, suffix] = /^([^[]*)\[(\d+):(\d+)\](.*)$/s.exec(text) ?? [];
  if (from === undefined) return [text];
  const count = Number(to) - Number(from) + 1;
  if (!(count > 0)) draft.fail(item.place, `the range ${quoted(text)} runs backwards. Put the lower number first.`);
  if (suffix) draft.warn(item.place, `as in KubeKey, ${quoted(suffix)} after the range is not part of the names.`);
  checkLimit("hosts", count, item.place);
  const length = count > 0 ? count : 0;
  budget.spend("values", length, item.place);
  budget.spend("characters", length * text.length, item.place);
  return Array.from({ length }, (_, index) => `${prefix}${Number(from) + index}`);
}

function carryHost(draft: Draft, name: string, { entry, roles }: Listed): void {
  if (roles.size === 0) {
    entry.take();
    return warnOfNoRole(draft, name, entry.place);
  }
  const [address, internal] = [entry.like("address"), entry.like("internalAddress")];
  draft.addHost(name, roles, address.isBlank ? new Entry(ipv4Half(internal), internal.place) : address, entry.place);
  setInternalAddress(draft, name, internal);
  for (const [native, key] of Object.entries(LOGIN)) draft.copy(["hosts", name, "ssh", native], entry.like(key));
  carryLabels(draft, name, entry.like("labels"));
}
