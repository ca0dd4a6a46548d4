// Times commands on the lab's network, without the time that `muster lab exec` takes to start.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { median, ROUNDS } = require("./rounds");

const UP = ["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"];
const PREVIEW = ["pulumi", "preview", "--expect-no-changes", "--non-interactive"];

class Stopwatch {
  /** `enter` leads a command onto the lab's network, and `env` is its environment there. */
  constructor(enter = [], env = process.env) {
    this.enter = enter;
    this.env = env;
  }

  /** Gives {seconds, output}, and the peak memory of the Pulumi program or `muster`, and of the command's own process. */
  async time(cwd, command, more = {}, expectedCode = 0) {
    const peak = path.join(cwd, "peak");
    fs.writeFileSync(peak, "0");
    const env = {
      ...this.env,
      ...more,
      PEAK_FILE: peak,
      NODE_OPTIONS: `--require ${JSON.stringify(require.resolve("./peak.js"))}`,
    };
    const [program, ...args] = [...this.enter, ...command];
    const started = performance.now();
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    let own = 0;
    const notePeak = (status) => (own = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? own));
    const watching = setInterval(() => fs.promises.readFile(`/proc/${child.pid}/status`).then(notePeak, () => {}), 250);
    const ended = new Promise((resolve) => child.on("close", resolve));
    const [code, ...printed] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    const seconds = Math.round((performance.now() - started) / 100) / 10;
    clearInterval(watching);
    assert.equal(code, expectedCode, `${command.join(" ")}\n${printed.join("")}`);
    const [mebibytes, ownMebibytes] = [fs.readFileSync(peak, "utf8"), own].map((size) => Math.round(size / 1024));
    return { seconds, output: printed.join(""), mebibytes, ownMebibytes };
  }

  /** Times a `pulumi up` of this list, whose plan must start with that verb. `where` is its line about its time. */
  async up(project, list, verb) {
    project.write("hosts.yaml", list);
    const { seconds, output } = await this.time(project.folder, UP);
    assert.equal(/Plan: (\w+)/.exec(output)?.[1], verb, output);
    return { seconds, where: /Time: .*/.exec(output)?.[0] };
  }

  /** The median of three previews that change nothing. */
  async preview(cwd) {
    const runs = [];
    for (let i = 0; i < ROUNDS; i++) runs.push(await this.time(cwd, PREVIEW));
    assert.ok(
      runs.every(({ mebibytes }) => mebibytes > 0),
      "peak.js did not recognise the program",
    );
    return median(runs);
  }
}

module.exports = { Stopwatch, UP };
