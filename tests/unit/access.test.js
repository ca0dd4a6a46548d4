const assert = require("node:assert/strict");
const { execFile, execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const path = require("node:path");
const { checkApiReach } = require("../../components/kubernetes/manifests/api-reach");
const { validate } = require("../../config/schema/validate");
const { UnreachableError } = require("../../ssh/dial");
const { runPinned } = require("../../ssh/run");
const { useScratch } = require("../support/scratch");
const { newKey, useSshd } = require("../support/sshd");

describe("access to a host", () => {
  const start = useSshd();
  const write = useScratch();
  const { env } = process;
  let script;
  before(() => (script = { file: write("script.sh", "true\n"), deadline: 5 }));
  beforeEach(() => (process.env = { ...env, SSH_AUTH_SOCK: "", HTTPS_PROXY: "", https_proxy: "" }));
  afterEach(() => (process.env = env));

  const loginTo = ({ port, password }, more) => ({ user: "ops", port, password, ...more });
  const target = (server, ssh) => ({ name: "n1", address: "127.0.0.1", ssh: loginTo(server, ssh) });
  const through = (bastion, more) => ({ bastion: { address: "127.0.0.1", ...loginTo(bastion, more) } });
  const reaches = async (host, pin) => assert.deepEqual(await runPinned(host, script, pin), { lastOutput: "hello" });
  const isNoOutage = (pattern) => (error) => pattern.test(error.message) && !(error instanceof UnreachableError);

  for (const method of ["password", "keyboard-interactive"]) {
    it(`takes a password by ${method}, and does not show a wrong one`, async () => {
      const server = await start({ method });
      await reaches(target(server));
      const { message } = await runPinned(target(server, { password: "hunter2" }), script).catch((error) => error);
      assert.match(message, /^n1 \(127\.0\.0\.1\): refused the login of ops with the password/);
      assert.doesNotMatch(message, /hunter2/);
    });
  }

  it("takes no login for a success unless the script ended, and passes on what it said but for facts", async () => {
    const failureOf = async (options) =>
      (await runPinned(target(await start(options)), script).catch((error) => error)).message;
    for (const exitCode of [0, 1, 142]) {
      const message = await failureOf({ facts: {}, lastLine: "Log in as ubuntu.\x1b[2J\n", exitCode });
      assert.match(message, /^n1 .*did not run to its end \(Log in as ubuntu\.\\u001b\[2J\)/);
    }
    assert.match(await failureOf({ lastLine: "" }), /did not run to its end \(the connection closed\)/);
  });

  it("names the step in which a connection was cut", async () => {
    const server = await start({ cutAfter: "n1 (127.0.0.1): starting\nn1 (127.0.0.1): draining\n" });
    await assert.rejects(runPinned(target(server), script), {
      message: /^n1 .*: the SSH connection was cut while draining\. Check that the host is on/,
    });
  });

  it("names a lock-out", async () => {
    const server = await start({ drops: Infinity, dropsWith: "Not allowed at this time" });
    await assert.rejects(runPinned(target(server), script), /has locked this machine out after failed ones/);
  });

  it("takes the usual key file where the agent has ended", async () => {
    const userKey = newKey();
    const { HOME } = env;
    env.HOME = path.join(write("stale/.ssh/id_ed25519", userKey.private), "../..");
    process.env.SSH_AUTH_SOCK = write("stale/agent", "");
    await reaches(target(await start({ userKey }), { password: undefined })).finally(() => (env.HOME = HOME));
  });

  it("names a FIDO key, and a certificate that only ssh would use", async () => {
    const server = await start({ userKey: newKey() });
    const withKey = (more) => runPinned(target(server, { password: undefined, ...more }), script);
    const fido = btoa("openssh-key-v1\0\0\0\0\x1ask-ssh-ed25519@openssh.com");
    const key = ["BEGIN", "END"].map((word) => `-----${word} OPENSSH PRIVATE KEY-----`).join(`\n${fido}\n`);
    await assert.rejects(withKey({ key }), /ssh\.key is a FIDO key/);

    const [keyPath, ca] = ["signed", "ca"].map((name) => path.join(write("certified/x", ""), "..", name));
    for (const file of [keyPath, ca]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
    execFileSync("ssh-keygen", ["-q", "-s", ca, "-I", "ops", `${keyPath}.pub`]);
    await assert.rejects(withKey({ keyPath }), /cannot use the certificate .*signed-cert\.pub/);
    process.env.SSH_AUTH_SOCK = `${keyPath}.agent`;
    const agent = spawn("ssh-agent", ["-D", "-a", process.env.SSH_AUTH_SOCK]);
    try {
      await once(agent.stdout, "data");
      execFileSync("ssh-add", [keyPath], { env: process.env, stdio: "ignore" });
      await assert.rejects(withKey(), /cannot use a certificate in the agent/);
    } finally {
      agent.kill();
    }
  });

  describe("with a key that has a passphrase", () => {
    const userKey = newKey("ed25519", { passphrase: "sesame", cipher: "aes256-ctr", rounds: 1 });
    const locked = (server, more) => target(server, { password: undefined, key: userKey.private, ...more });

    it("opens it with the given one, and refuses a wrong or a missing one", async () => {
      const server = await start({ userKey });
      await reaches(locked(server, { passphrase: "sesame" }));
      await assert.rejects(
        runPinned(locked(server, { passphrase: "barley" }), script),
        /n1 .*passphrase does not open/,
      );
      await assert.rejects(
        runPinned(locked(server), script),
        /n1 .*has a passphrase\. Set ssh\.passphrase, or .*ssh-add/,
      );
    });

    it("leaves it to an agent", async () => {
      const ask = write("ask", "#!/bin/sh\necho sesame\n");
      const file = write("key", userKey.private);
      execFileSync("chmod", ["700", ask, file]);
      process.env.SSH_AUTH_SOCK = path.join(file, "../agent");
      const agent = spawn("ssh-agent", ["-D", "-a", process.env.SSH_AUTH_SOCK]);
      try {
        await once(agent.stdout, "data");
        const asking = { ...process.env, SSH_ASKPASS: ask, SSH_ASKPASS_REQUIRE: "force" };
        execFileSync("ssh-add", [file], { env: asking, stdio: "ignore" });
        await reaches(locked(await start({ userKey })));
      } finally {
        agent.kill();
      }
    });
  });

  describe("with a host key", () => {
    const [ed25519, ecdsa, rsa] = ["ed25519", "ecdsa", "rsa"].map((type) => newKey(type));

    it("offers no credential to a machine with another key than the given or pinned one", async () => {
      const server = await start({ hostKeys: [ed25519] });
      const accept = `pulumi config set --path 'muster:hosts["n1"].ssh.hostKey' '${ed25519.public}'`;
      const refusal = ({ message }) => /^n1 .*host key has changed/.test(message) && message.endsWith(accept);
      for (const { public: hostKey } of [newKey(), ecdsa]) {
        await assert.rejects(runPinned(target(server, { hostKey }), script), refusal);
        await assert.rejects(
          runPinned(target(server), script, async () => hostKey),
          refusal,
        );
      }
      assert.deepEqual(server.attempts, []);
    });

    it("lets a given key win over the pin, whatever its comment", async () => {
      const server = await start({ hostKeys: [ed25519] });
      await reaches(target(server, { hostKey: `${ed25519.public} root@n1\n` }), async () => ecdsa.public);
    });

    it("says where a bastion's new key goes: beside the address of that bastion", async () => {
      const bastion = await start({ hostKeys: [ed25519] });
      const ssh = through(bastion, { hostKey: newKey().public });
      const n1 = { address: "127.0.0.1", internalAddress: "192.0.2.1", roles: ["control-plane"] };
      const refusal = (settings) => runPinned(validate([{ source: "test", settings }]).hosts[0], script);
      await assert.rejects(refusal({ ssh, hosts: { n1 } }), /--path muster:ssh\.bastion\.hostKey 'ssh-ed25519 /);
      await assert.rejects(refusal({ hosts: { n1: { ...n1, ssh } } }), /'muster:hosts\["n1"\]\.ssh\.bastion\.hostKey'/);
    });

    it("still knows a host that has gained a key of a better type", async () => {
      await reaches(target(await start({ hostKeys: [ed25519, ecdsa] })), async () => ecdsa.public);
    });

    it("takes an RSA key only where the command provider could check it", async () => {
      await reaches(target(await start({ hostKeys: [ed25519, rsa] }), { hostKey: rsa.public }));
      const without = await start({ hostKeys: [ed25519] });
      await assert.rejects(
        runPinned(target(without, { hostKey: rsa.public }), script),
        /only with SHA-1[^]*'ssh-ed25519 /,
      );
    });

    it("leaves a stranger alone when its line is deleted, but fails at a stranger for a bastion", async () => {
      const [server, bastion] = [await start(), await start({ forwards: true })];
      const leave = (host) =>
        new Promise((resolve) => {
          const file = path.join(__dirname, "../../cli/leave.js");
          const child = execFile(process.execPath, [file], (error, out, err) => resolve([error?.code ?? 0, out + err]));
          child.stdin.end(JSON.stringify({ format: 1, part: "kubernetes", clusterId: "id", host }));
        });
      const [code, output] = await leave(target(server, { hostKey: ed25519.public }));
      assert.equal(code, 0);
      assert.match(output, /warning: n1 .*left alone, since its host key has changed/);
      const [failed, why] = await leave(target(server, through(bastion, { hostKey: ed25519.public })));
      assert.equal(failed, 1);
      assert.match(why, /bastion 127\.0\.0\.1: its host key has changed/);
      assert.deepEqual([...server.attempts, ...bastion.attempts], []);
    });
  });

  describe("through a bastion", () => {
    it("skips no host when the bastion and the host drop logins", async () => {
      const [server, bastion] = [await start({ drops: 2 }), await start({ forwards: true, drops: 9 })];
      await Promise.all(Array.from({ length: 12 }, () => reaches(target(server, through(bastion)))));
      assert.equal(server.commands, 12);
    });

    it("does not take a bastion that is down, or does not forward, for a host that is off", async () => {
      const [server, bastion] = [await start(), await start()];
      await assert.rejects(runPinned(target(server, through(bastion)), script), isNoOutage(/AllowTcpForwarding/));
      bastion.close();
      await assert.rejects(
        runPinned(target(server, through(bastion)), script),
        isNoOutage(/bastion .*connection refused/),
      );
    });

    it("knows a host that is off", async () => {
      const [server, bastion] = [await start(), await start({ forwards: true })];
      server.close();
      await assert.rejects(runPinned(target(server, through(bastion)), script), UnreachableError);
    });
  });

  it("says how to forward an API that the manifests need, unless the forward is there", async () => {
    const forward = await start();
    const hosts = { m1: { address: "m1.example", internalAddress: "192.0.2.1", roles: ["control-plane"] } };
    const apiAddress = `127.0.0.1:${forward.port}`;
    const spec = validate([{ source: "test", settings: { hosts, kubernetes: { apiAddress } } }]);
    assert.equal(await checkApiReach(spec), undefined);
    forward.close();
    await assert.rejects(checkApiReach(spec), { message: /leave that running:\s+muster tunnel$/ });
  });
});
