// This checkout's Pulumi program in a folder of its own, run by the real engine in a lab.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const yaml = require("js-yaml");
const { CHECKOUT, eventually } = require("./lab");

class Project {
  /** Every run's output, for checks that no secret ever shows. */
  transcript = "";

  /** With a `folder`, it is the program that is there. */
  constructor(lab, stack = "test", folder = undefined) {
    this.lab = lab;
    this.stack = stack;
    this.made = folder;
  }

  /** Makes the folder and a stack whose inventory is hosts.yaml. Call it once the list is written and booted. */
  async init() {
    await this.pulumi("stack", "init", this.stack);
    await this.pulumi("config", "set", "muster:inventory", "hosts.yaml");
  }

  get folder() {
    if (this.made) return this.made;
    this.made = fs.mkdtempSync(path.join(os.tmpdir(), "muster-project-"));
    for (const name of ["Pulumi.yaml", "index.ts", "package.json"]) {
      fs.copyFileSync(path.join(CHECKOUT, name), path.join(this.made, name));
    }
    for (const name of ["cli", "components", "node_modules"]) {
      fs.symlinkSync(path.join(CHECKOUT, name), path.join(this.made, name));
    }
    return this.made;
  }

  remove() {
    if (this.made && !process.env.MUSTER_KEEP_LAB) fs.rmSync(this.made, { recursive: true });
  }

  /** Writes text as it is, and anything else as YAML. */
  write(file, content) {
    fs.writeFileSync(path.join(this.folder, file), typeof content === "string" ? content : yaml.dump(content));
  }

  /** Boots the hosts of a list that have none yet. */
  async boot(list, ...flags) {
    this.write("boot.yaml", list);
    await this.lab.run(["up", "boot.yaml", ...flags], { cwd: this.folder });
  }

  /** Runs a command on the lab's network, which must succeed, and gives its stdout. */
  exec(...command) {
    return this.lab.run(["exec", "--", ...command], { cwd: this.folder });
  }

  pulumi(...args) {
    return this.exec("pulumi", "--non-interactive", ...args);
  }

  /** Gives {code, output, changes}. `changes` has a sorted "OP NAME" for each resource that is not left the same. */
  async attempt(verb, flags = [], options = {}) {
    const log = path.join(this.folder, "events.json");
    fs.rmSync(log, { force: true });
    const yes = verb === "preview" ? [] : ["--yes", "--skip-preview"];
    const args = ["pulumi", verb, ...yes, "--non-interactive", "--event-log", log, ...flags];
    const env = { PULUMI_DEBUG_COMMANDS: "true" };
    const { code, output } = await this.lab.muster(["lab", "exec", "--", ...args], {
      cwd: this.folder,
      env,
      ...options,
    });
    this.transcript += output;
    const events = fs.existsSync(log) ? fs.readFileSync(log, "utf8").split("\n").slice(0, -1).map(JSON.parse) : [];
    const steps = events.flatMap((event) => event.resourcePreEvent?.metadata ?? []).filter(({ op }) => op !== "same");
    const changes = steps.map(({ op, urn }) => `${op} ${urn.split("::").at(-1)}`);
    return { code, output, changes: [...new Set(changes)].sort() };
  }

  async succeed(verb, ...flags) {
    const result = await this.attempt(verb, flags);
    assert.equal(result.code, 0, result.output);
    return result;
  }

  async fail(verb, ...flags) {
    const result = await this.attempt(verb, flags);
    assert.notEqual(result.code, 0, `pulumi ${verb} should have failed:\n${result.output}`);
    assert.doesNotMatch(result.output, /^\s+at .*:\d+:\d+\)?$/m, "an operator's mistake gets no stack trace");
    return result;
  }

  /** Starts `pulumi up`, and sends it these signals as soon as `sign` stops throwing. Gives {code, output, seen}. */
  async interruptUp(sign, signals, flags = []) {
    const start = 'echo $$ >pid; exec pulumi up --yes --skip-preview --non-interactive "$@"';
    const run = this.lab.muster(["lab", "exec", "--", "sh", "-c", start, "sh", ...flags], { cwd: this.folder });
    let ended = false;
    void run.then(() => (ended = true));
    const seen = await eventually(() => ended || sign(), 300);
    const send = 'for signal; do kill -"$signal" "$(cat pid)" 2>/dev/null; sleep 1; done';
    if (!ended) await this.exec("sh", "-c", send, "sh", ...signals);
    const result = await run;
    await this.pulumi("cancel", "--yes");
    return { ...result, seen };
  }

  /** Kills a `pulumi up` as soon as `sign` stops throwing, and unlocks the stack. Gives the result of `sign`. */
  async killUp(sign) {
    const { code, output, seen } = await this.interruptUp(sign, ["KILL"]);
    assert.notEqual(code, 0, output);
    return seen;
  }

  exportState(file) {
    return this.pulumi("stack", "export", "--file", file);
  }

  importState(file) {
    return this.pulumi("stack", "import", "--file", file);
  }

  async resourceNames() {
    const { resources = [] } = JSON.parse(await this.pulumi("stack", "export")).deployment;
    return resources.map(({ urn }) => urn.split("::").at(-1)).sort();
  }

  /** `pulumi VERB` with MUSTER_FORCE set, which must succeed. Gives its output. */
  force(verb) {
    return this.exec("env", "MUSTER_FORCE=1", "pulumi", verb, "--yes", "--skip-preview", "--non-interactive");
  }

  async assertNoSecretShown() {
    const { kubeconfig } = await this.outputs();
    const adminKey = /client-key-data: (?:>-\s+)?(\S+)/.exec(kubeconfig)[1].slice(60, 120);
    const shown = this.transcript + (await this.pulumi("stack", "export"));
    for (const secret of [adminKey, "PRIVATE KEY", "muster-fact"]) assert.ok(!shown.includes(secret), secret);
    assert.doesNotMatch(shown, /\b[0-9a-f]{6}\.[0-9a-f]{16}\b/, "a join token");
  }

  async outputs() {
    return JSON.parse(await this.pulumi("stack", "output", "--json", "--show-secrets"));
  }
}

module.exports = { Project };
