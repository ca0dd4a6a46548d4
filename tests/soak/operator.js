// An operator who edits the list at random, and has accidents.
const { createHash } = require("node:crypto");
const { host } = require("../lab/swarm-support");
const { core, daemonSet, manifest, ON_CONTROL_PLANES, service, storage } = require("../support/lab/objects");
const { controlPlane, worker } = require("../support/world");

const ACCIDENTS = ["target", "replace", "refresh", "kill", "older-state", "lost-roster", "power-cut", "manifest"];

const NODES = { cp1: controlPlane(10), w1: worker(21), w2: worker(22, { ssh: { keyPath: "~/.ssh/id_rsa" } }) };
const MORE_NODES = { cp2: controlPlane(11), cp3: controlPlane(12), w3: worker(23) };
const SWARM = {
  s1: host(31, "etcd", "manager", "node"),
  s2: host(32, "etcd", "node"),
  s3: host(33, "etcd", "node"),
  s4: host(34, "node"),
};
/** Their lines are never deleted, so that every older list still leads to the cluster. */
const ANCHORS = ["cp1", "s1"];

const WEB = [daemonSet("web", ON_CONTROL_PLANES), service("web", "web")];
WEB[1].spec.clusterIP = "10.96.0.80";
const SHOP = core("Namespace", "shop");
const COREDNS = core("ConfigMap", "coredns", "kube-system");

class Operator {
  /** The list as it is now. */
  list;
  /** The host that is off, if any. */
  off;
  exports = [];
  draws = 0;

  constructor(project, { seed, accidents, swarm, version }) {
    Object.assign(this, { project, lab: project.lab, seed, accidents, version });
    this.hosts = { ...NODES, ...(swarm ? SWARM : MORE_NODES) };
    const names = Object.keys(this.hosts).filter((name) => !/^(cp[23]|w3|s[23])$/.test(name));
    this.list = { names, labels: {}, listsCoreDns: false };
  }

  /** From 0 up to `limit`. The same seed gives the same numbers. */
  draw(limit) {
    return createHash("sha256").update(`${this.seed}/${this.draws++}`).digest().readUInt32BE() % limit;
  }

  pick(items) {
    return items[this.draw(Math.max(items.length, 1))];
  }

  write(data = [SHOP, ...storage("shop", "cp1")]) {
    const { names, labels, listsCoreDns } = this.list;
    this.project.write("web.yaml", manifest(...WEB, ...(listsCoreDns ? [COREDNS] : [])));
    this.project.write("data.yaml", manifest(...data));
    this.project.write("hosts.yaml", {
      hosts: Object.fromEntries(
        names.map((name) => [name, { ...this.hosts[name], ...(labels[name] && { labels: { step: labels[name] } }) }]),
      ),
      kubernetes: { version: this.version, manifests: ["web.yaml", "data.yaml"] },
      adopt: !!this.adopts,
      protect: false,
      allowMassRemoval: true,
    });
  }

  async build(note) {
    await this.project.boot({ hosts: this.hosts, kubernetes: { version: this.version } });
    await this.project.init();
    note(this.list.names.join(" "));
    this.write();
    return { ...(await this.up(note)), mustSucceed: true };
  }

  async up(note, flags = [], interruption) {
    note(["up", ...flags].join(" "));
    const run = await (interruption
      ? this.project.interruptUp(...interruption, flags)
      : this.project.attempt("up", flags));
    this.failed = run.code !== 0;
    if (!this.failed && flags.length === 0) {
      const file = `state-${this.exports.length}.json`;
      await this.project.exportState(file);
      this.exports.push({ file, list: structuredClone(this.list) });
    }
    return run;
  }

  edit(note) {
    const { list } = this;
    const name = this.pick(Object.keys(this.hosts));
    // A Swarm has one etcd member or three.
    const names = /^s[23]$/.test(name) ? ["s2", "s3"] : [name];
    if (!list.names.includes(name)) {
      list.names.push(...names);
      note(`add ${names.join(" ")}`);
    } else if (!ANCHORS.includes(name) && this.draw(3) > 0) {
      list.names = list.names.filter((each) => !names.includes(each));
      note(`delete ${names.join(" ")}`);
    } else if (!SWARM[name]) {
      list.labels[name] = `n${this.draws}`;
      note(`label ${name}`);
    }
  }

  /** `seen` is what the hosts and the API said after the last step. */
  async step(note, seen) {
    if ((this.failed || this.off) && this.draw(2) === 0) return this.finish(note);
    const followsFailure = this.failed;
    const accident = this.pick([...this.accidents, "none"]);
    if (accident !== "older-state") this.edit(note);
    const { flags, interruption, data } = (await this[accident]?.(note, seen)) ?? {};
    this.write(data);
    return { ...(await this.up(note, flags, interruption)), isPlain: accident === "none" && !followsFailure };
  }

  /** One host's resources, or any one resource. */
  async pattern() {
    const name = this.pick(Object.keys(this.hosts));
    const resource = this.pick(await this.project.resourceNames());
    return this.draw(3) === 0 ? `**::${resource}` : SWARM[name] ? `**-${name}` : `**cluster-${name}**`;
  }

  target = async () => ({ flags: ["--target", await this.pattern()] });
  replace = async () => ({ flags: ["--replace", await this.pattern()] });
  refresh = () => ({ flags: ["--refresh"] });

  kill = (note) => {
    const [seconds, signals] = [4 + this.draw(25), this.pick([["KILL"], ["INT", "INT"]])];
    note(`${signals.join(" ")} after ${seconds} s of`);
    const end = Date.now() + seconds * 1000;
    return { interruption: [() => Date.now() > end || Promise.reject(new Error("not yet")), signals] };
  };

  "older-state" = async (note) => {
    const { file, list } = this.pick(this.exports);
    const withList = this.draw(2) === 0;
    note(`import ${file}${withList ? ` with its list, ${list.names.join(" ")}` : ""}`);
    await this.project.importState(file);
    if (withList) this.list = structuredClone(list);
  };

  "lost-roster" = async (note) => {
    if (this.off) return;
    const ofSwarm = !!this.hosts.s1 && this.draw(2) === 0;
    note(`delete the roster of ${ofSwarm ? "the Swarm" : "Kubernetes"}, adopt`);
    const curl = "cd /etc/muster/swarm/etcd && curl -sS --cacert ca.pem --cert cert.pem --key key.pem -X DELETE";
    await (ofSwarm
      ? this.lab.on("s1", `${curl} 'https://${SWARM.s1.address}:2379/v2/keys/muster/swarm?recursive=true'`)
      : this.lab.on(
          "cp1",
          "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system delete configmap muster-roster --ignore-not-found",
        ));
    this.adopts = true;
  };

  /** Never one without which an etcd has no quorum. */
  "power-cut" = async (note, { voters }) => {
    const canSpare = (name) =>
      voters.every((members) => !members.includes(this.hosts[name].address) || members.length > 2);
    const name = this.pick(Object.keys(this.hosts).filter((each) => each !== "s1" && canSpare(each)));
    if (this.off || this.failed) return;
    note(`cut the power of ${name}`);
    await this.lab.run(["off", (this.off = name)]);
  };

  manifest = (note) => {
    const edits = {
      "empty data.yaml": [],
      "unlist the Namespace": storage("shop", "cp1"),
      "unlist the claim and its volume": [SHOP],
      "change the claim's access modes": [SHOP, ...storage("shop", "cp1", ["ReadWriteMany"])],
    };
    const edit = this.pick([...Object.keys(edits), "", ""]);
    if (!edit) this.list.listsCoreDns = !this.list.listsCoreDns;
    note(edit || `${this.list.listsCoreDns ? "list" : "unlist"} kubeadm's ConfigMap`);
    return { data: edits[edit] };
  };

  /** Turns everything on, and runs a plain `up`. It lists a host again where a refusal says to. */
  async finish(note) {
    if (this.off) {
      note(`turn ${this.off} on`);
      await this.lab.run(["on", this.off]);
      await this.awaitBoot?.(this.off);
      this.off = undefined;
    }
    this.write();
    const first = await this.up(note);
    const errors = first.output.slice(first.output.indexOf("Diagnostics:"));
    const isNamed = (name) =>
      new RegExp(`${this.hosts[name].address}\\): (would be left running|has an SSH login of its own)`).test(errors);
    const again = Object.keys(this.hosts).filter((name) => first.code !== 0 && isNamed(name));
    if (again.length === 0) return { ...first, mustSucceed: true };
    note(`list ${again.join(" ")} again, as the error says`);
    this.list.names = [...new Set([...this.list.names, ...again, ...(/s[23]/.test(again) ? ["s2", "s3"] : [])])];
    this.write();
    const second = await this.up(note);
    return { ...second, earlier: first.output, relisted: again, mustSucceed: true };
  }

  async destroy(note) {
    note("destroy");
    return { ...(await this.project.attempt("destroy")), destroys: true, mustSucceed: true };
  }
}

module.exports = { ACCIDENTS, Operator };
