// What must hold after every step, judged by the hosts and their APIs. A run's output counts only as its claim.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const { sshCommand } = require("../../lab");
const { eventually } = require("../support/lab");

const PROBE = fs.readFileSync(path.join(__dirname, "probe.sh"), "utf8");
const PATIENCE_SECONDS = 180;

const peersIn = (text = "") => [...text.matchAll(/\/\/([\d.]+):2380/g)].map(([, address]) => address);
const isReady = ({ status }) => status.conditions.some(({ type, status }) => type === "Ready" && status === "True");

/** The hosts that a run's plan names after one of these verbs. */
function announced(output, verbs) {
  const clauses = [...output.matchAll(/Plan(?: for the Swarm)?: (.*)/g)].flatMap(([, plan]) => plan.trim().split("; "));
  return clauses.flatMap(
    (clause) => new RegExp(`^(?:${verbs}) (\\w+(?:, \\w+)*)$`).exec(clause)?.[1].split(", ") ?? [],
  );
}

class Promises {
  seen;
  /** By name: the `life` of each host that has been a working member. */
  lives = new Map();
  /** The hosts whose removal some plan has announced since they last worked. */
  condemned = new Set();

  constructor(operator) {
    this.operator = operator;
    operator.awaitBoot = (name) => this.awaitBoot(name);
  }

  async observe() {
    const { hosts, off } = this.operator;
    const probe = async ([name, { address }]) => {
      // Not through `muster lab ssh`, whose start would cost more than the probe.
      const [program, ...words] = sshCommand(name, [`ADDRESS=${address} bash`]);
      const probing = promisify(execFile)(program, words);
      probing.child.stdin.end(PROBE);
      const { stdout: text } = await probing;
      return [name, Object.fromEntries([...text.matchAll(/^(\w+) (.*)$/gm)].map(([, key, value]) => [key, value]))];
    };
    const on = Object.fromEntries(
      await Promise.all(
        Object.entries(hosts)
          .filter(([name]) => name !== off)
          .map(probe),
      ),
    );
    const api = Object.values(on).find(({ nodes, members }) => nodes && peersIn(members).length > 0);
    const nodes = api && new Map(JSON.parse(api.nodes).items.map((node) => [node.metadata.name, node]));
    return { on, api, nodes, voters: [peersIn(api?.members), peersIn(on.s1?.swarmMembers)] };
  }

  /** A member that is still starting would be held back, which is no fault. */
  awaitBoot(name) {
    return eventually(async () => {
      const { on, nodes, voters } = await this.observe();
      const { address, roles } = this.operator.hosts[name];
      if (voters[0].includes(address)) assert.ok(on[name].nodes);
      if (roles.includes("worker") && this.operator.list.names.includes(name) && this.lives.has(name))
        assert.ok(isReady(nodes.get(name)) && on[name].page);
    }, 90).catch(() => {});
  }

  async check(run) {
    const { code, output, earlier = "", mustSucceed, destroys } = run;
    assert.doesNotMatch(
      output,
      /^\s+at .*:\d+:\d+\)?$|after \d+ failed attempts/m,
      "Promise 6: a stack trace or a raw error",
    );
    assert.doesNotMatch(output, /PRIVATE KEY|muster-fact/, "Promise 6: a secret");
    if (mustSucceed) assert.equal(code, 0, "Promise 5: a plain rerun did not finish the work");
    if (destroys) return this.checkDestroyed();
    for (const name of announced(earlier + output, "drain and reset|reset|remove")) this.condemned.add(name);

    const before = this.seen;
    this.seen = await eventually(async () => {
      const seen = await this.observe();
      assert.ok(seen.api, "Promise 3: no API answers, so etcd has lost its quorum");
      if (seen.on.s1)
        assert.match(seen.on.s1.swarmQuorum ?? "", /"action"/, "Promise 3: the Swarm's etcd has lost its quorum");
      return seen;
    }, PATIENCE_SECONDS);
    this.checkNothingLost(before ?? this.seen);
    if (run.isPlain) this.checkLogins(before, output);
    if (code !== 0) return;
    let observations = 0;
    await eventually(async () => {
      if (observations++ > 0) this.seen = await this.observe();
      this.checkWorking(output);
    }, PATIENCE_SECONDS);
    for (const name of this.operator.list.names.filter((each) => this.seen.on[each])) {
      this.lives.set(name, this.seen.on[name].life);
      this.condemned.delete(name);
    }
  }

  checkNothingLost(before) {
    const { on, api } = this.seen;
    for (const [name, life] of this.lives) {
      if (!on[name] || on[name].life === life) continue;
      assert.ok(this.condemned.has(name), `Promise 3: ${name} was reset, and no plan announced its removal`);
      this.lives.delete(name);
      if (on[name].life || this.operator.list.names.includes(name)) continue;
      assert.ok(!this.isMember(name), `Promise 3: ${name} was reset while its cluster still has it`);
    }
    assert.equal(
      api.data,
      before.api.data,
      "Promise 3: a Namespace, a claim, a volume or kubeadm's ConfigMap was deleted",
    );
    this.authorities ??= [on.cp1.authority, on.s1?.authority];
    for (const [name, { authority }] of Object.entries(on)) {
      assert.ok(!authority || this.authorities.includes(authority), `Promise 3: ${name} has another CA`);
    }
  }

  isMember(name) {
    const { nodes, voters } = this.seen;
    return nodes.has(name) || voters.flat().includes(this.operator.hosts[name].address);
  }

  /** Workers that were well, and that the plan does not name. */
  checkLogins(before, output) {
    const named = announced(output, "[a-z -]+?");
    for (const name of this.operator.list.names.filter((each) => /^w/.test(each) && !named.includes(each))) {
      const wasWell =
        before.on[name]?.page &&
        before.nodes.has(name) &&
        isReady(before.nodes.get(name)) &&
        !/Plan: adopt|wait for|error/.test(output);
      if (wasWell && this.seen.on[name])
        assert.equal(this.seen.on[name].logins, before.on[name].logins, `Promise 2: a login to ${name}`);
    }
  }

  checkWorking(output) {
    const { hosts, list, off } = this.operator;
    const { on, nodes } = this.seen;
    assert.ok(nodes, "Promise 1: no API answers");
    for (const name of list.names.filter((each) => each !== off)) {
      const broken = (what) => `Promise 1: the run succeeded, but ${name} ${what}`;
      if (/^s/.test(name)) {
        const [, status] =
          new RegExp(`"${hosts[name].address}:2375"\\].*?Status","(\\w+)"`).exec(on.s1.swarmInfo) ?? [];
        assert.equal(status, "Healthy", broken("is not Healthy"));
        continue;
      }
      const node = nodes.get(name);
      assert.ok(node && on[name].life && isReady(node), broken("is no Ready node"));
      assert.ok(!node.spec.unschedulable, broken("is cordoned"));
      if (list.labels[name]) assert.equal(node.metadata.labels.step, list.labels[name], broken("lacks its label"));
      // Until the cluster misses a host that is off, some requests go there.
      if (!off)
        assert.match(
          `${on[name].page} ${on[name].resolved}`,
          /^web-\w+ web-\w+$/,
          broken("reaches no Service, or resolves no name"),
        );
    }
    for (const name of announced(output, "drain and reset|reset|remove")) {
      const undone = `Promise 4: the plan removes ${name}, but it`;
      assert.ok(!this.isMember(name), `${undone} is still a member`);
      assert.ok(!on[name]?.life, `${undone} keeps its credentials`);
    }
  }

  async checkDestroyed() {
    const { on } = await this.observe();
    for (const name of this.operator.list.names) assert.ok(!on[name].life, `The destroy left ${name} its credentials`);
  }
}

module.exports = { Promises };
