// The commands that reset hosts, against SSH servers on loopback that run nothing.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const { CHECKOUT } = require("../../support/lab");
const { Sshd } = require("../../support/sshd");

describe("a reset", function () {
  this.timeout(60_000);
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close()));

  async function host(name, options) {
    const server = await new Sshd({ password: "pw", ...options }).listen();
    if (options?.off) server.close();
    else servers.push(server);
    return { name, address: "127.0.0.1", ssh: { user: "root", port: server.port, password: "pw" } };
  }

  /** Gives "CODE OUTPUT". */
  function command(code, payload, env) {
    return new Promise((resolve) => {
      const options = { cwd: CHECKOUT, env: { ...process.env, MUSTER_FORCE: "", ...env } };
      const done = (error, out, err) => resolve(`${error?.code ?? 0} ${out}${err}`);
      execFile(process.execPath, ["-e", code], options, done).stdin.end(JSON.stringify(payload));
    });
  }
  const FORCE = { MUSTER_FORCE: "1" };

  describe("by a Leave", () => {
    const leave = (host, env, format = 2) =>
      command(
        "require('pulumi-muster/leave')",
        { format, part: "kubernetes", clusterId: "id", host, peers: ["https://192.0.2.1:6443"] },
        env,
      );

    it("fails when SSH hangs up or the name does not resolve, until it is forced", async () => {
      const [hangsUp, nameless] = [await host("n1", { drops: 99 }), { ...(await host("n2")), address: "n2.invalid" }];
      const [first, second, forced] = await Promise.all([
        leave(hangsUp, {}, 1),
        leave(nameless),
        leave(nameless, FORCE),
      ]);
      assert.match(first, /^1 n1 .*hangs up before the login[^]*MUSTER_FORCE=1/);
      assert.match(second, /^1 n2 .*does not resolve[^]*MUSTER_FORCE=1/);
      assert.match(forced, /^0 warning: n2 .*It was not wiped/);
    });

    it("fails for a host that cannot ask its cluster", async () => {
      assert.match(
        await leave(await host("n1", { facts: { "cluster-says": "unknown" } })),
        /^1 n1 .*cannot ask its cluster.*192.0.2.1:6443/,
      );
    });
  });

  describe("by a destroy", () => {
    const teardown = (verb, hosts, env) => {
      const entries = hosts.map(({ name, address, ssh: { user, port } }) => ({
        name,
        part: "kubernetes",
        route: { address, user, port },
        credentials: 0,
      }));
      const payload = { format: 1, clusterId: "id", hosts: entries, credentials: [{ password: "pw" }], known: {} };
      return command(`require('pulumi-muster/teardown').${verb}()`, payload, env);
    };

    it("fails if it reaches no host, and else lists those that it did not wipe", async () => {
      const [on, off] = [await host("on"), await host("off", { off: true })];
      for (const verb of ["reach", "reset"])
        assert.match(await teardown(verb, [off]), /^1 off .*\nNo host of the cluster was reached.*MUSTER_FORCE=1/);
      assert.match(await teardown("reset", [off], FORCE), /^0 warning: off .*not wiped/);
      assert.match(await teardown("reset", [on, off]), /^0 on .*is clean.\nwarning: off .*not wiped/);
    });
  });

  it("by a removal fails for a node that runs and that SSH does not reach", async () => {
    const [primary, login] = [await host("m"), await host("n1", { off: true })];
    const remove = (up) =>
      command("require('pulumi-muster/removal')", {
        clusterId: "id",
        resets: [{ name: "n1", address: login.address, part: "kubernetes", peers: [], login, up, inState: false }],
        host: primary,
        script: { file: `${CHECKOUT}/components/kubernetes/reset/forget.sh`, deadline: 5 },
      });
    assert.match(await remove(true), /^1 n1 .*is running, but SSH does not reach it/);
    assert.match(await remove(false), /^0 warning: n1 .*not wiped/);
  });
});
