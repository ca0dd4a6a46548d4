// What probe.sh would report of a Swarm, for tests that need no host.
const { UnreachableError } = require("../../../ssh/dial");
const { validate } = require("../../../config/schema/validate");
const { contactEdits } = require("../../../plan/membership/contacts");
const { engineSettings, wantedEntry } = require("../../../plan/swarm/wanted");
const { Survey } = require("../../../survey/swarm");
const { addressOf, Layout } = require("../../../survey/swarm/layout");
const { formatMark } = require("../../../survey/mark");
const { fixedSettings } = require("../../../survey/swarm/records");

const IDENTITY = { id: "the-id", project: "muster", stack: "test" };

const host = (octet, ...roles) => ({ address: `198.51.100.${octet}`, roles: roles.map((role) => `swarm-${role}`) });
const THREE = { a: host(100, "etcd", "node"), b: host(101, "manager", "node"), c: host(10, "node") };

const specOf = (settings) => validate([{ source: "list", settings: { ssh: { password: "pw" }, ...settings } }]);
const answer = (body, status = 200) => `${JSON.stringify(body)}\n${status}`;
const sockets = (...ports) => ports.map((port) => `00000000:${port.toString(16).padStart(4, "0")}`).join("\n");

const container = (name, image, args, more) =>
  JSON.stringify({ name: `/${name}`, image, path: "", args, status: "running", exitCode: 0, network: "host", ...more });

/** `nodes` are [address, status, error]. */
function managerInfo(nodes) {
  const rows = nodes.flatMap(([address, status, error]) => [
    [" name", address],
    ["  └ ID", status === "Healthy" ? `engine|${address}` : ""],
    ["  └ Status", status],
    ...(error ? [["  └ Error", error]] : []),
  ]);
  return answer({ ServerVersion: "swarm/1.2.9", SystemStatus: [["Role", "primary"], ["Nodes", "3"], ...rows] });
}

/** A date so many days from now, as curl prints a certificate's end. */
const inDays = (days) => new Date(Date.now() + (days + 0.5) * 86_400_000).toUTCString();

function blankFacts(address) {
  return { dockerSource: "yes", systemd: "yes", addresses: `127.0.0.1\n${address}` };
}

/** The facts of each host, by name, once Muster has built this list. */
function builtFacts(settings) {
  const layout = new Layout(specOf(settings));
  const engines = layout.nodes.map((node) => layout.engineAddress(node));
  const members = layout.etcd.map((each) => ({ name: `m-${each.name}`, peerURLs: [layout.peerUrl(each)] }));
  const roster = layout.hosts.map((each) => ({
    key: `/hosts/${each.name}`,
    value: JSON.stringify(wantedEntry(layout, each, IDENTITY.id)),
  }));
  const known = { listed: layout.hosts, contacts: new Map(), resets: [] };
  const contacts = [...contactEdits({ spec: layout.spec, identity: IDENTITY }, known)].map(([name, contact]) => ({
    key: `/contacts/${name}`,
    value: JSON.stringify(contact),
  }));
  const etcd = layout.etcdAddresses.flatMap((address) => [
    [`members:${address}`, answer({ members })],
    [`registered:${address}`, answer({ node: { nodes: engines.map((value) => ({ value })) } })],
    [`roster:${address}`, answer({ node: { nodes: roster } })],
    [`contacts:${address}`, answer({ node: { nodes: contacts } })],
  ]);
  const factsOf = (each) => {
    const { name, internalAddress: address } = each;
    const [isEtcd, isManager, isNode] = [layout.etcd, layout.managers, layout.nodes].map((all) => all.includes(each));
    const parts = [isEtcd && "etcd", isManager && "manager", isNode && "join"].filter(Boolean);
    return {
      ...blankFacts(address),
      curl: "yes",
      docker: "running",
      engineId: "engine",
      engineDigest: engineSettings(layout, each, IDENTITY.id).digest,
      minApi: "1.12",
      mark: formatMark({ cluster: IDENTITY.id, ...IDENTITY, name, address, ...fixedSettings(layout.settings) }),
      listening: sockets(
        ...(isEtcd ? [2379, 2380, 4001] : []),
        ...(isManager ? [2376] : []),
        ...(isNode ? [2375] : []),
      ),
      containers: parts.map((part) => container(`muster-swarm-${part}`, "image", [layout.discoveryUrl])).join("\n"),
      ...Object.fromEntries(layout.linksFrom(each).map((link) => [`link:${addressOf(link)}`, "open"])),
      ...((isEtcd || isManager) && Object.fromEntries(etcd)),
      ...(isEtcd && { etcdData: "yes" }),
      ...(isManager && { info: managerInfo(engines.map((engine) => [engine, "Healthy"])) }),
    };
  };
  return Object.fromEntries(layout.hosts.map((each) => [each.name, factsOf(each)]));
}

/** A Runner. A host with no facts is blank, and one whose facts are null is off. It notes its logins in `visited`. */
function runnerFor(facts) {
  const run = async ({ name, address }) => {
    run.probed.push(name);
    if (facts[name] === null) throw new UnreachableError(`${name} (${address}): unreachable.`);
    return facts[name] ?? blankFacts(address);
  };
  return Object.assign(run, { probed: [] });
}

function surveyOf(settings, facts) {
  const layout = new Layout(specOf(settings));
  return new Survey(layout).probe(layout.hosts, runnerFor(facts));
}

module.exports = {
  answer,
  blankFacts,
  builtFacts,
  container,
  host,
  IDENTITY,
  inDays,
  managerInfo,
  runnerFor,
  sockets,
  specOf,
  surveyOf,
  THREE,
};
