// The command that makes a rolling update's calls, with a runner that logs in nowhere.
const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const { rollOut } = require("../../../cli/hooks/rollout");
const { MusterError } = require("../../../config/errors");

describe("a rollout", () => {
  const { error } = console;
  let events, running, most;
  beforeEach(() => {
    [events, running, most] = [[], 0, 0];
    console.error = () => {};
  });
  afterEach(() => (console.error = error));

  const job = (name, ...parts) =>
    parts.map((part) => ({ title: `${name}: ${part}`, host: { name }, script: { part } }));
  const runner = async ({ name }, { part }) => {
    events.push(`${name} ${part}`);
    most = Math.max(most, ++running);
    await sleep(part === "slow" ? 30 : 1);
    running--;
    if (part === "fails") throw new MusterError(`${name}: failed.`);
    return part === "renew" ? { "admin-conf": `conf of ${name}` } : {};
  };

  it("runs its stages in order, and gives the renewed admin.conf", async () => {
    const stages = [
      { atOnce: 1, jobs: [job("m1", "slow", "renew"), job("m2", "begin", "finish")] },
      { atOnce: 2, jobs: [job("n1", "begin")] },
    ];
    assert.deepEqual(await rollOut({ stages }, runner), { m1: "conf of m1" });
    assert.deepEqual([events, most], [["m1 slow", "m1 renew", "m2 begin", "m2 finish", "n1 begin"], 1]);
  });

  it("updates as many nodes together as a stage allows, and no more", async () => {
    await rollOut(
      { stages: [{ atOnce: 2, jobs: ["n1", "n2", "n3", "n4"].map((name) => job(name, "slow", "finish")) }] },
      runner,
    );
    assert.deepEqual([events.length, most], [8, 2]);
  });

  it("after a failure finishes the nodes that it has begun, and begins no other", async () => {
    const stages = [
      { atOnce: 2, jobs: [job("n1", "fails", "finish"), job("n2", "slow", "finish"), job("n3", "begin")] },
      { atOnce: 1, jobs: [job("n4", "begin")] },
    ];
    await assert.rejects(rollOut({ stages }, runner), /n1: failed/);
    assert.deepEqual(events, ["n1 fails", "n2 slow", "n2 finish"]);
  });

  it("tries a call again for as long as its patience lasts", async () => {
    let tries = 0;
    const second = async () => (++tries < 2 ? Promise.reject(new Error("off")) : {});
    const stages = (patience) => [{ atOnce: 1, jobs: [[{ ...job("n1", "rebooted")[0], patience }]] }];
    await assert.rejects(rollOut({ stages: stages(0) }, second), /off/);
    tries = 0;
    await rollOut({ stages: stages(60) }, second);
    assert.equal(tries, 2);
  }).timeout(20_000);

  it("names every node that failed", async () => {
    const stages = [{ atOnce: 2, jobs: [job("n1", "fails"), job("n2", "slow", "fails")] }];
    await assert.rejects(rollOut({ stages }, runner), /n1: failed[^]*n2: failed/);
  });
});
