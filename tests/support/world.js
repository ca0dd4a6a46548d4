// Imagined hosts for tests that need none. They answer the survey's script with the facts that real ones would give.
const { MusterError } = require("../../config/errors");
const { readManifests } = require("../../config/manifests");
const { nodesOf } = require("../../config/spec");
const { validate } = require("../../config/validate");
const { plan } = require("../../plan");
const { needsVisit } = require("../../plan/membership");
const { wantedLabels, wantedTaints } = require("../../plan/scheduling");
const { fixedSettings } = require("../../plan/settings");
const { survey } = require("../../survey");
const { CLUSTER_ID } = require("./mocks");

const IDENTITY = { id: CLUSTER_ID, project: "muster", stack: "test" };
const ADMIN_CONF = `clusters: [{cluster: {certificate-authority-data: Q0E=, server: "https://127.0.0.1:6444"}}]
users: [{user: {client-certificate-data: Q0VSVA==, client-key-data: S0VZ}}]`;

const controlPlane = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["control-plane"], ...more });
const worker = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["worker"], ...more });

function markText(fields) {
  const mark = { format: 1, cluster: IDENTITY.id, project: "muster", stack: "test", join: "done", ...fields };
  return Object.entries(mark)
    .map(([key, value]) => `${key}=${value}`)
    .join("\n");
}

class World {
  /** By name: facts that differ from a blank host's, and `off`. */
  hosts = {};
  /** By name: {address, ready, silent, labels, taints}. */
  nodes = {};
  roster;
  /** kubeadm's ClusterConfiguration. */
  kubeadm = {};
  /** Lines of the survey's `objects` fact. */
  objects = [];
  /** By "SOURCE ADDRESS:PORT": how a connection ends, if it is not open. */
  links = {};
  /** The hosts that were surveyed. */
  logins = [];

  run = async ({ name, address }, { values }) => {
    const { off, ...facts } = this.hosts[name] ?? {};
    if (off) throw new MusterError(`${name} (${address}): unreachable on SSH port 22.`);
    if (values.TARGETS) {
      const outcome = (target) => `${target} ${this.links[`${name} ${target}`] ?? "open"}`;
      return { links: values.TARGETS.map(outcome).join("\n") };
    }
    this.logins.push(name);
    const blank = {
      machine: "x86_64",
      "machine-id": name,
      "free-mib": "9999",
      addresses: values.ADDRESS,
      traits: "systemd\npackages",
    };
    const serves =
      facts["admin-conf"] ||
      (/role=control-plane/.test(facts.mark) && /join=done/.test(facts.mark) && !facts["api-fault"]);
    return { ...blank, time: String(Math.round(Date.now() / 1000)), ...(serves && this.clusterFacts()), ...facts };
  };

  clusterFacts() {
    const items = Object.entries(this.nodes).map(([name, { address, ready = true, message, labels, taints }]) => ({
      metadata: { name, labels },
      spec: { taints },
      status: {
        addresses: [{ type: "InternalIP", address }],
        conditions: [{ type: "Ready", status: ready ? "True" : "False", message }],
        nodeInfo: { machineID: name, systemUUID: `UUID-${name}`, kubeletVersion: this.kubeadm.kubernetesVersion },
      },
    }));
    const silent = Object.values(this.nodes).flatMap(({ silent, address }) => (silent ? [address] : []));
    return {
      nodes: JSON.stringify({ items }),
      roster: this.roster && JSON.stringify({ data: this.roster }),
      kubeadm: JSON.stringify(this.kubeadm),
      silent: silent.join("\n"),
      objects: this.objects.map((line) => JSON.stringify(line)).join("\n"),
      "admin-conf": ADMIN_CONF,
    };
  }

  async plan(settings) {
    const spec = validate([{ source: "test", settings }]);
    const manifests = readManifests(spec);
    const wanted = { spec, manifests, identity: IDENTITY };
    this.logins = [];
    const args = { nodes: nodesOf(spec), objects: manifests.objects, run: this.run };
    const seen = await survey({ ...args, needsVisit: (host, cluster) => needsVisit(wanted, host, cluster) });
    return { ...plan(wanted, seen), spec };
  }

  /** Becomes what a successful run with these settings leaves. */
  async up(settings) {
    const planned = await this.plan(settings);
    const { spec, nodes, leavers, network } = planned;
    this.roster ??= { format: "1", settings: JSON.stringify(fixedSettings(spec)) };
    Object.assign(this.roster, { cluster: IDENTITY.id }, planned.adopting && { adopted: "true" });
    this.kubeadm = { kubernetesVersion: spec.kubernetes.version };
    if (network) this.roster.network = network;
    for (const { host, entry, action, podsDigest } of nodes) {
      const { name } = host;
      this.roster[`host.${name}`] = JSON.stringify(entry);
      if (podsDigest) this.roster[`pods.${name}`] = podsDigest;
      const scheduling = { labels: wantedLabels(host), taints: wantedTaints(host, spec.kubernetes.version) };
      this.nodes[name] = { ...(action === "hold" && this.nodes[name]), address: entry.address, ...scheduling };
      if (action !== "hold")
        this.hosts[name] = {
          mark: markText({ name, role: entry.role, origin: entry.setup === "adopted" ? "adopted" : "" }),
          traits: "systemd\npackages\nkubelet-conf",
        };
    }
    for (const { name } of leavers) {
      for (const [owner, key] of [
        [this.hosts, name],
        [this.nodes, name],
        [this.roster, `host.${name}`],
      ])
        delete owner[key];
    }
    return planned;
  }

  powerOff(name) {
    this.hosts[name].off = true;
    this.nodes[name].silent = true;
  }

  /** As after a reinstall: the Node is still there, and still says Ready. */
  wipe(name) {
    delete this.hosts[name];
    this.nodes[name].silent = true;
  }
}

module.exports = { ADMIN_CONF, controlPlane, markText, worker, World };
