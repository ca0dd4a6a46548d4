// Imagined hosts for tests that need none. They answer the survey's script with the facts that real ones would give.
const { MusterError } = require("../../config/errors");
const { withInventory } = require("../../config/load");
const { readManifests } = require("../../config/manifests");
const { etcdHostsOf, nodesOf } = require("../../config/spec");
const { validate } = require("../../config/schema/validate");
const { plan } = require("../../plan/kubernetes");
const { contactEdits } = require("../../plan/membership/contacts");
const { needsProbe } = require("../../plan/kubernetes/nodes/action");
const { wantedLabels, wantedTaints } = require("../../plan/kubernetes/nodes/scheduling");
const { emptyRoster, fixedSettings } = require("../../plan/kubernetes/settings");
const { objectDigest } = require("../../plan/kubernetes/objects/applied");
const { contactKey, NETWORK_KEY, UNFINISHED_KEY, valuesKey } = require("../../survey/kubernetes/roster");
const { survey } = require("../../survey/kubernetes");
const { CLUSTER_ID } = require("./mocks");

/** When the roster was made. */
const BUILT = "2026-01-01T00:00:00Z";
const IDENTITY = { id: CLUSTER_ID, project: "muster", stack: "test" };
const ADMIN_CONF = `clusters: [{cluster: {certificate-authority-data: Q0E=, server: "https://127.0.0.1:6444"}}]
users: [{user: {client-certificate-data: Q0VSVA==, client-key-data: S0VZ}}]`;

const controlPlane = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["control-plane"], ...more });
const worker = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["worker"], ...more });

const etcdHost = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["etcd"], ...more });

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
  /** More facts of the cluster, such as `data` and `volumes`. */
  facts = {};
  /** By "SOURCE ADDRESS:PORT": how a connection ends, if it is not open. */
  links = {};
  /** By name: the facts of a separate etcd's host that differ from a blank one's. */
  etcdHosts = {};
  /** The separate etcd's members, by name: {address, down}. */
  etcd = {};
  /** The hosts that were surveyed. */
  logins = [];

  run = async ({ name, address }, { file, values }) => {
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
    if (file.endsWith("etcd.sh")) return { ...blank, ...this.etcdFacts(name) };
    const serves =
      facts["admin-conf"] ||
      (/role=control-plane/.test(facts.mark) && /join=done/.test(facts.mark) && !facts["api-fault"]);
    return {
      ...blank,
      time: String(Math.round(Date.now() / 1000)),
      ...(serves && this.clusterFacts(values)),
      ...facts,
    };
  };

  etcdFacts(name) {
    const members = Object.entries(this.etcd);
    const hasQuorum = members.filter(([, { down }]) => !down).length > members.length / 2;
    if (!this.etcdHosts[name] || !this.etcd[name] || this.etcd[name].down || !hasQuorum) return this.etcdHosts[name];
    const lines = (line) => members.map(([name, member]) => line(name, `https://${member.address}`, member)).join("\n");
    return {
      members: lines((name, url) => `1, started, muster-${name}, ${url}:2380, ${url}:2379, false`),
      health: lines((_, url, { down }) => `${url}:2379 is ${down ? "un" : ""}healthy`),
      ...this.etcdHosts[name],
    };
  }

  clusterFacts({ IS_PRIMARY = true } = {}) {
    const own = { "api-ready": "yes", "admin-conf": ADMIN_CONF, "etcd-servers": this.etcdServers };
    if (!IS_PRIMARY) return own;
    const items = Object.entries(this.nodes).map(
      ([name, { address, ready = true, message, labels, annotations, taints, runtime }]) => ({
        metadata: { name, labels, annotations },
        spec: { taints },
        status: {
          addresses: [{ type: "InternalIP", address }],
          conditions: [{ type: "Ready", status: ready ? "True" : "False", message }],
          nodeInfo: {
            machineID: name,
            systemUUID: `UUID-${name}`,
            kubeletVersion: this.kubeadm.kubernetesVersion,
            containerRuntimeVersion: runtime,
          },
        },
      }),
    );
    const silent = Object.values(this.nodes).flatMap(({ silent, address }) => (silent ? [address] : []));
    return {
      nodes: JSON.stringify({ items }),
      roster: this.roster && JSON.stringify({ data: this.roster, metadata: { creationTimestamp: BUILT } }),
      kubeadm: JSON.stringify(this.kubeadm),
      silent: silent.join("\n"),
      objects: this.objects.map((line) => JSON.stringify(line)).join("\n"),
      ...this.facts,
      ...own,
    };
  }

  async plan(settings) {
    const spec = validate(withInventory({ source: "test", settings }));
    const manifests = readManifests(spec);
    const wanted = { spec, manifests, identity: IDENTITY };
    this.logins = [];
    const args = { nodes: nodesOf(spec), etcdHosts: etcdHostsOf(spec), objects: manifests.objects, run: this.run };
    const seen = await survey({ ...args, needsProbe: (host, cluster) => needsProbe(wanted, host, cluster) });
    return plan(wanted, seen);
  }

  /** Becomes what a successful run with these settings leaves. */
  async up(settings) {
    const planned = await this.plan(settings);
    const { spec, nodes, removed, network } = planned;
    const { reading } = JSON.parse(
      emptyRoster({ spec, manifests: readManifests(spec), identity: IDENTITY }, planned.adopting),
    ).data;
    this.roster ??= {
      format: "1",
      reading,
      inherited: String(!!spec.inherited),
      settings: JSON.stringify(fixedSettings(spec)),
    };
    if (spec.inventoryReading) this.roster.reading = String(spec.inventoryReading);
    Object.assign(this.roster, { cluster: IDENTITY.id }, planned.adopting && { adopted: "true" });
    if (planned.kubeProxy) this.roster.settings = JSON.stringify(planned.kubeProxy.settingsAfter);
    this.kubeadm.kubernetesVersion = spec.kubernetes.version;
    this.applyEtcd(planned.etcd);
    if (planned.objects.emptyPaths) this.roster["empty-paths"] = JSON.stringify(planned.objects.emptyPaths);
    for (const [part, listed] of Object.entries({ kubernetes: nodesOf(spec), etcd: etcdHostsOf(spec) })) {
      const known = { listed, contacts: planned.contacts[part], resets: [] };
      for (const [name, contact] of contactEdits({ spec, identity: IDENTITY }, known)) {
        if (contact) this.roster[contactKey(part, name)] = JSON.stringify(contact);
        else delete this.roster[contactKey(part, name)];
      }
    }
    for (const [digest, values] of planned.valueEdits) {
      if (values) this.roster[valuesKey(digest)] = JSON.stringify(values);
      else delete this.roster[valuesKey(digest)];
    }
    this.roster.applied = readManifests(spec).objects.map(objectDigest).join(" ");
    const record = planned.networkUpdate?.record ?? planned.networkNote;
    if (record) this.roster[NETWORK_KEY] = JSON.stringify(record);
    delete this.roster[UNFINISHED_KEY];
    if (network || planned.adopting) this.roster.network = network ?? spec.kubernetes.network;
    for (const { host, entry, action, podsDigest } of nodes) {
      const { name } = host;
      this.roster[`host.${name}`] = JSON.stringify(entry);
      if (podsDigest) this.roster[`pods.${name}`] = podsDigest;
      const scheduling = { labels: wantedLabels(host), taints: wantedTaints(host, spec.kubernetes.version) };
      this.nodes[name] = { ...(action === "hold" && this.nodes[name]), address: entry.address, ...scheduling };
      if (action !== "hold")
        this.hosts[name] = {
          "hosts-file": this.hosts[name]?.["hosts-file"],
          mark: markText({ name, role: entry.role, origin: entry.setup === "adopted" ? "adopted" : "" }),
          traits: "systemd\npackages\nkubelet-conf",
        };
    }
    for (const { name } of removed) {
      for (const [owner, key] of [
        [this.hosts, name],
        [this.nodes, name],
        [this.roster, `host.${name}`],
      ])
        delete owner[key];
    }
    return planned;
  }

  applyEtcd({ hosts, removed }) {
    for (const { host } of hosts.filter(({ action }) => action !== "hold")) {
      this.etcd[host.name] = { address: host.internalAddress };
      this.etcdHosts[host.name] = {
        mark: markText({ name: host.name, role: "etcd" }),
        traits: "systemd\npackages\netcd-data",
      };
    }
    for (const name of removed.map(({ name }) => name.replace("muster-", ""))) {
      delete this.etcd[name];
      delete this.etcdHosts[name];
    }
    this.etcdServers = hosts.map(({ host }) => `https://${host.internalAddress}:2379`).join("\n");
  }

  powerOff(name) {
    this.hosts[name] = { ...this.hosts[name], off: true };
    if (this.nodes[name]) this.nodes[name].silent = true;
    if (this.etcd[name]) this.etcd[name].down = true;
  }

  /** As after a reinstall: the Node is still there, and still says Ready. */
  wipe(name) {
    this.powerOff(name);
    delete this.hosts[name];
    delete this.etcdHosts[name];
  }
}

module.exports = { ADMIN_CONF, BUILT, controlPlane, etcdHost, IDENTITY, markText, worker, World };
