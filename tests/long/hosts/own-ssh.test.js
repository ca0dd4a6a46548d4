// A cluster built with the operator's own SSH files. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { LiveCluster } = require("../../support/lab/cluster");
const { core, manifest } = require("../../support/lab/objects");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const CONFIG = `Host door
  HostName 198.51.100.9
  Port 2222
  User root
Host prod-cp
  HostName 198.51.100.10
  User ops
  IdentityFile ~/.ssh/id_rsa
  ProxyJump door
`;

describe("a cluster that is reached by ~/.ssh/config", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-own-ssh");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const run = (command, input) => lab.muster(["lab", "exec", "--", ...command], { cwd: project.folder, input });
  const writeOwn = (name, text) => project.exec("sh", "-c", 'printf %s "$1" >~/.ssh/"$0"', name, text);
  const list = (kubernetes = {}) =>
    project.write("hosts.yaml", {
      ssh: { config: true },
      hosts: { cp: { address: "prod-cp", roles: ["control-plane"] } },
      kubernetes,
    });

  before(async function () {
    this.timeout(50 * MINUTE);
    const hosts = { cp: controlPlane(10, { ssh: { user: "ops" } }), door: worker(9, { ssh: { port: 2222 } }) };
    await project.boot({ hosts });
    await lab.on("cp", "iptables -A INPUT -s 198.51.100.1 -p tcp -m multiport --dports 22,6443 -j DROP");
    await project.exec("sh", "-c", "echo 'Include prod.*' >~/.ssh/config");
    await writeOwn("prod.conf", CONFIG);
    list();
    await project.init();
  });
  after(() => project.remove());

  it("is refused while known_hosts has another key for a host", async () => {
    const know = async (host) =>
      writeOwn("known_hosts", `198.51.100.10 ${await lab.on(host, "cat /etc/ssh/ssh_host_ed25519_key.pub")}\n`);
    await writeOwn(
      "known_hosts",
      `198.51.100.10 ${await project.exec("sh", "-c", "ssh-keygen -qt ed25519 -N '' -f k && cat k.pub")}`,
    );
    assert.match((await project.fail("up")).output, /cp \(198\.51\.100\.10\): its host key has changed/);
    await know("cp");
  });

  it("is built through the jump host, though the agent has ended", async () => {
    const { code, output } = await run([
      "env",
      "SSH_AUTH_SOCK=/run/no-agent",
      "pulumi",
      "up",
      "-yf",
      "--non-interactive",
    ]);
    assert.equal(code, 0, output);
    assert.match(output, /warning: SSH_AUTH_SOCK names an agent that has ended/);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("lets muster ssh in as the stack's user, with input, output and exit code", async () => {
    const { code, stdout } = await run(
      ["muster", "ssh", "cp", "--", "whoami; cat; echo ${SSH_CLIENT%% *}; exit 7"],
      "in\n",
    );
    assert.deepEqual([code, stdout], [7, "ops\nin\n198.51.100.9\n"]);
    const typed = await run(["script", "-qec", "muster ssh cp", "/dev/null"], "tty; exit 3\n");
    assert.equal(typed.code, 3, typed.output);
    assert.match(typed.stdout, /\/dev\/pts\/\d/);
    assert.match((await run(["muster", "ssh", "cq"])).output, /"cq": the list has no such host/);
  });

  it("gets its manifests through muster tunnel, which outlives a cut connection", async () => {
    project.write("objects.yaml", manifest(core("ConfigMap", "tunnelled")));
    list({ manifests: ["objects.yaml"], apiAddress: "127.0.0.1:16443" });
    assert.match((await project.fail("preview")).output, /cannot reach 127\.0\.0\.1:16443[^]*muster tunnel/);
    await project.exec("sh", "-c", "setsid muster tunnel >tunnel.log 2>&1 </dev/null &");
    await eventually(async () =>
      assert.match(await project.exec("cat", "tunnel.log"), /127\.0\.0\.1:16443, through cp/),
    );
    await project.succeed("up");
    await cluster.connect();
    await lab.on("door", "pkill -f '^sshd: root'");
    await eventually(() => cluster.kubectl("get", "configmap", "tunnelled"), 30);
    assert.match((await run(["muster", "tunnel"])).output, /cannot listen on 127\.0\.0\.1:16443/);
  });
});
