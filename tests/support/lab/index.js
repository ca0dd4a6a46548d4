// A lab of a test's own, driven through the `muster` command as a user would.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const pLimit = require("p-limit");
const { whyLabCannotRun } = require("../../../lab/can-run");

const CHECKOUT = path.resolve(__dirname, "../../..");
const MINUTE = 60_000;

class Lab {
  constructor(name) {
    this.name = name;
  }

  /** Runs `muster ARGS`. It gives {code, stdout, output}. `onOutput` sees the output so far. */
  muster(args, { cwd, input, env, onOutput } = {}) {
    const child = spawn(process.execPath, [path.join(CHECKOUT, "cli/muster.js"), ...args], {
      cwd,
      env: { ...process.env, MUSTER_LAB: this.name, ...env },
    });
    const result = { stdout: "", output: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (result.stdout += text));
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        result.output += text;
        onOutput?.(result.output);
      });
    }
    child.stdin.on("error", () => {}).end(input);
    const done = new Promise((resolve) => child.on("close", (code) => resolve({ ...result, code })));
    return done;
  }

  /** Runs `muster lab ARGS`, which must succeed, and gives its stdout. */
  async run(args, options) {
    const { code, stdout, output } = await this.muster(["lab", ...args], options);
    assert.equal(code, 0, `muster lab ${args.join(" ")}\n${output}`);
    return stdout.trim();
  }

  /** Runs a shell command on a host, without its sshd. */
  on(host, command, input) {
    return this.run(["ssh", host, "--", command], { input });
  }

  /** How many SSH logins each host has ever accepted. */
  async logins(hosts) {
    const count = (host) => this.on(host, "journalctl --no-pager -t sshd -o cat | grep -c '^Accepted' || true");
    const few = pLimit(4);
    return Object.fromEntries(await Promise.all(hosts.map(async (host) => [host, Number(await few(count, host))])));
  }
}

/** Gives the enclosing `describe` a lab that is taken down after it. Without one the tests skip, or under CI fail. */
function useLab(name) {
  const lab = new Lab(name);
  before(async function () {
    const why = whyLabCannotRun();
    if (why && process.env.CI) assert.fail(`The lab cannot run here: ${why}.`);
    if (why) {
      console.log(`    The lab cannot run here: ${why}.`);
      this.skip();
    }
    this.timeout(2 * MINUTE);
    await lab.run(["down"]);
  });
  after(async function () {
    this.timeout(2 * MINUTE);
    if (!whyLabCannotRun() && !process.env.MUSTER_KEEP_LAB) await lab.run(["down"]);
  });
  return lab;
}

/** Tries `check` until it stops throwing, and gives its result. After `seconds`, its last error stands. */
async function eventually(check, seconds = 120) {
  const end = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
      await sleep(1000);
    }
  }
}

module.exports = { CHECKOUT, eventually, Lab, MINUTE, useLab };
