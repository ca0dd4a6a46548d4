/** An Ansible inventory, read as Kubespray reads it, as native settings. */
import type { Layer } from "../../layer";
import type { Role } from "../../schema";
import type { Place } from "../../text/place";
import { quoted } from "../../text/terminal";
import { type Path, treeOf, valueAt } from "../../text/tree";
import { jumpHostOf } from "../ansible/jump";
import { Variables } from "../ansible/variables";
import { admitCilium, carryLabels, checkEtcd, setInternalAddress, warnOfNearMiss, warnOfNoRole } from "../cluster";
import type { Draft } from "../draft";
import { Entry } from "../entry";
import type { Group, Host, Inventory } from "../groups";
import { isNode } from "../pools";
import { warnOfUnused } from "../unused";
import { carryAddons } from "./addons";
import { carryControlPlane } from "./control-plane";
import { isDefault, isUnchosen } from "./defaults";
import { carryNetwork } from "./network";
import { carryNodes } from "./nodes";
import { carryClusterSettings, clusterReader, HARMLESS } from "./settings";

const ROLES = new Map<string, Role>([
  ["kube_control_plane", "control-plane"],
  ["kube_node", "worker"],
  ["etcd", "etcd"],
]);

/** Kubespray puts the hosts of each left group in the right one as it starts, so those groups' variables apply. */
const IMPLIED = [
  ["kube-master", "kube_control_plane"],
  ["kube-node", "kube_node"],
  ["kube_control_plane", "k8s_cluster"],
  ["kube_node", "k8s_cluster"],
] as const;

const ADDRESS = ["ansible_ssh_host", "ansible_host"];
/** The first name wins. */
const LOGIN = {
  user: ["ansible_ssh_user", "ansible_user"],
  port: ["ansible_ssh_port", "ansible_port"],
  password: ["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"],
  keyPath: ["ansible_ssh_private_key_file", "ansible_private_key_file"],
  key: ["ansible_ssh_private_key", "ansible_private_key"],
  passphrase: ["ansible_ssh_private_key_passphrase", "ansible_private_key_passphrase"],
};
const SUDO_PASSWORD = ["ansible_sudo_pass", "ansible_become_pass", "ansible_become_password"];

export function fromKubespray(inventory: Inventory, format: string): Layer {
  const { draft } = inventory;
  for (const group of inventory.groups.values()) {
    inventory.depthOf(group);
    warnOfNearMiss(draft, group.name, [...ROLES.keys(), "kube-master", "kube-node"], group.place);
  }
  const variables = new Variables(inventory);
  const members = new Map<Host, Role[]>();
  const bastions: Host[] = [];
  for (const host of inventory.hosts.values()) {
    const groups = groupsOf(inventory, host);
    variables.addHost(host, groups.values());
    const roles = [...groups.keys()].flatMap((name) => ROLES.get(name) ?? []);
    const isBastion = host.name === "bastion" || groups.has("bastion");
    if (isBastion) bastions.push(host);
    const reflectors = groups.get("calico_rr") ?? groups.get("calico-rr");
    if (reflectors)
      draft.warn(reflectors.place, `${reflectors.name} is not honoured. Muster runs no route reflectors.`);
    if (roles.length > 0) members.set(host, roles);
    else if (!isBastion) warnOfNoRole(draft, host.name, host.place);
  }
  const [bastion, spare] = bastions;
  if (spare) draft.warn(spare.place, `Muster uses one bastion, ${quoted(bastion?.name)}, and not this one.`);
  for (const [host, roles] of members) carryHost(draft, variables, host, roles, bastion);
  const isControlPlane = (host: Host): number => Number(members.get(host)?.includes("control-plane"));
  const hosts = [...members.keys()].sort((a, b) => isControlPlane(b) - isControlPlane(a));
  const read = clusterReader(draft, variables, hosts);
  if (hosts.length > 0) carryClusterSettings(draft, read);
  else if (!draft.isBroken)
    draft.fail(draft.top, "has no host in kube_control_plane, kube_node or etcd. List the hosts there.");
  const nameless = hosts.find(({ name }) => valueAt(draft.settings, ["hosts", name, "ssh", "user"]) === undefined);
  if (nameless) {
    const message = `${quoted(nameless.name)} has no ansible_user. Muster logs in as root unless the stack sets ssh.user.`;
    draft.assume(nameless.place, message, ["ssh", "user"]);
  }
  checkEtcd(draft, inventory.groups.get("etcd")?.place ?? draft.top);
  draft.closeReading();
  if (hosts.length > 0) carryControlPlane(draft, read);
  carryNodes(draft, variables, new Map([...members].filter(([{ name }]) => isNode(draft.settings, name))));
  draft.closeReading();
  if (hosts.length > 0) {
    admitCilium(draft);
    carryNetwork(draft, read);
    carryAddons(draft, read);
  }
  const unused = [...variables.unused(hosts)].map(
    ({ value, place }) => new Entry(value, { ...place, path: byName(place) }),
  );
  const matters = ({ value, place: { path = [] } }: Entry): boolean =>
    !isDefault(path.join("."), value) && !isUnchosen(String(path[0]), (name) => variables.anywhere(name));
  warnOfUnused(draft, unused.filter(matters), HARMLESS);
  return draft.finish({ format, defaultUser: null }, (place) => byName(place).slice(0, 1));
}

/** Cuts the groups off a variable's path, so that warnings show only the variable's name. */
function byName({ path = [] }: Place): Path {
  const start = path.findLastIndex((_, index) => path[index - 1] === "vars" || path[index - 2] === "hosts");
  return path.slice(Math.max(start, 0));
}

function groupsOf(inventory: Inventory, host: Host): Map<string, Group> {
  const groups = new Map([...inventory.groupsOf(host)].map((group) => [group.name, group]));
  for (const [given, implied] of IMPLIED)
    if (groups.has(given)) groups.set(implied, inventory.group(implied, host.place));
  if ([...groups.keys()].some((name) => name !== "all" && name !== "ungrouped")) groups.delete("ungrouped");
  return groups;
}

function addressOf(variables: Variables, host: Host, needed: Path): Entry {
  const address = variables.read(host, ADDRESS, needed);
  return address.isBlank ? new Entry(host.name, host.place) : address;
}

function carryHost(draft: Draft, variables: Variables, host: Host, roles: readonly Role[], bastion?: Host): void {
  const own = ["hosts", host.name];
  draft.addHost(host.name, roles, addressOf(variables, host, [...own, "address"]), host.place);
  const ip = variables.read(host, ["ip"], [...own, "internalAddress"]);
  setInternalAddress(draft, host.name, ip);
  const access = variables.read(host, ["access_ip"]);
  const { address, internalAddress = address } = treeOf(valueAt(draft.settings, own));
  if (!access.isBlank && access.value !== internalAddress) {
    draft.warn(access.place, "is not honoured. Hosts reach each other at ip, or else at ansible_host.");
  }
  carryLogin(draft, variables, host, [...own, "ssh"]);
  draft.copy([...own, "ssh", "sudoPassword"], variables.read(host, SUDO_PASSWORD));
  carryBastion(draft, variables, host, bastion);
  carryLabels(draft, host.name, variables.read(host, ["node_labels"]));
  for (const taint of variables.read(host, ["node_taints"]).items())
    draft.append([...own, "taints"], taint.text(), taint.place);
}

function carryLogin(draft: Draft, variables: Variables, host: Host, path: Path): void {
  for (const [key, names] of Object.entries(LOGIN)) draft.copy([...path, key], variables.read(host, names));
}

function carryBastion(draft: Draft, variables: Variables, host: Host, bastion?: Host): void {
  const path = ["hosts", host.name, "ssh", "bastion"];
  if (bastion && bastion !== host) {
    draft.copy([...path, "address"], addressOf(variables, bastion, ["ssh", "bastion", "address"]));
    carryLogin(draft, variables, bastion, path);
  }
  for (const name of ["ansible_ssh_common_args", "ansible_ssh_extra_args"]) {
    const entry = variables.read(host, [name]);
    const jump = jumpHostOf(entry.text() ?? "");
    draft.set(path, jump.bastion, entry.place);
    if (jump.hasMore) draft.warn(entry.place, "of ssh's options, only a single jump host is honoured.");
  }
}
