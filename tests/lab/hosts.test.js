// The lab itself: its hosts, mirror and registry, and the Pulumi that `lab exec` gives.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { flannel } = require("../../config/networks/flannel");
const { downloadsFor, located } = require("../../config/releases/downloads");
const { DEFAULT_VERSION, releaseFor } = require("../../config/releases/versions");
const { MIRROR_URL, mirrorLog, stateDir, whyLabCannotRun } = require("../../lab");
const { ARCH, CHECKOUT } = require("../../lab/settings");

const FULL = "full: {address: 198.51.100.6, roles: [control-plane]}";
const BARE =
  "bare: {address: 127.0.0.1, ssh: {port: 2269, user: ops}, internalAddress: 198.51.100.69, roles: [worker]}";

const PROGRAM = `
import * as fs from "node:fs";
import * as os from "node:os";
import { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";

const { create, ignoreChanges, triggers, login } = JSON.parse(fs.readFileSync("input.json", "utf8"));
const privateKey: string = fs.readFileSync(os.homedir() + "/.ssh/id_rsa", "utf8");
const connection = { host: "198.51.100.69", port: 2269, user: "ops", privateKey, dialErrorLimit: 1, ...login };
if (login?.proxy) connection.proxy = { ...login.proxy, privateKey };
const stdin = pulumi.secret("hush");
const args = { connection, create, stdin, triggers, delete: "echo deleted >>ran", addPreviousOutputInEnv: false };
export const { stdout } = new remote.Command("remote", args, { ignoreChanges });
export const shouted = new local.Command("local", { create: "tr a-z A-Z", stdin: stdout }).stdout;
`;

describe("the lab", function () {
  this.timeout(180_000);
  const callersLab = process.env.MUSTER_LAB;
  let folder, recordedCgroups;

  function attempt(args, input) {
    const options = { cwd: folder, input, encoding: "utf8" };
    const result = spawnSync(process.execPath, [path.join(CHECKOUT, "cli/muster.js"), "lab", ...args], options);
    return { ...result, output: result.stdout + result.stderr };
  }
  function lab(...args) {
    const { status, stdout, output } = attempt(args);
    assert.equal(status, 0, `muster lab ${args.join(" ")}\n${output}`);
    return stdout.trim();
  }
  const on = (name, command) => lab("ssh", name, "--", command);
  const write = (file, text) => fs.writeFileSync(path.join(folder, file), text);

  before(function () {
    const why = whyLabCannotRun();
    if (why && process.env.CI) assert.fail(`The lab cannot run here: ${why}.`);
    if (why) {
      console.log(`    The lab cannot run here: ${why}.`);
      this.skip();
    }
    // The first run builds the lab.
    this.timeout(45 * 60_000);
    process.env.MUSTER_LAB = "test-hosts";
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lab-hosts-"));
    write("one.yaml", `hosts: {${FULL}}`);
    write("two.yaml", `hosts: {${FULL}, ${BARE}}`);
    lab("down");
    lab("up", "one.yaml");
    lab("up", "--blank", "two.yaml");
    recordedCgroups = fs.readFileSync(stateDir("cgroups"), "utf8").split("\n");
  });

  after(() => {
    if (!folder) return;
    lab("down");
    fs.rmSync(folder, { recursive: true });
    if (callersLab === undefined) delete process.env.MUSTER_LAB;
    else process.env.MUSTER_LAB = callersLab;
  });

  it("gives each host its own name, machine ID and host key", () => {
    const identity = "cat /etc/hostname /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub";
    const lines = [on("full", identity), on("bare", identity)].flatMap((text) => text.split("\n"));
    assert.equal(new Set(lines).size, 6);
  });

  it("passes stdin and the exit code through `ssh` and `exec`, with no login", () => {
    const viaSsh = attempt(["ssh", "full", "--", "cat;", "exit", "7"], "in");
    const viaExec = attempt(["exec", "--", "sh", "-c", "cat; exit 8"], "put");
    assert.deepEqual([viaSsh.stdout, viaSsh.status, viaExec.stdout, viaExec.status], ["in", 7, "put", 8]);
    assert.doesNotMatch(on("full", "journalctl -u ssh"), /Accepted/);
  });

  it("keeps hosts from the machine's kernel settings and from other networks", () => {
    const bounds = BigInt(`0x${on("full", "sed -n 's/^CapBnd:\\s*//p' /proc/1/status")}`);
    const capabilities = { module: 16n, rawio: 17n, boot: 22n, time: 25n };
    for (const [name, bit] of Object.entries(capabilities)) assert.equal((bounds >> bit) & 1n, 0n, name);
    assert.equal(on("full", "stat -c %t:%T /dev/kmsg"), "1:3");
    const writable = "for f in /proc/sysrq-trigger /proc/sys/vm/swappiness; do [ ! -w $f ] || echo $f; done";
    assert.equal(on("full", writable), "");
    assert.match(lab("exec", "--", "ip", "route"), /^198\.51\.100\.0\/24 dev lab [^\n]*$/);
  });

  it("lets a blank host install what it lacks from the mirror", () => {
    assert.equal(on("bare", "command -v curl iptables haproxy containerd || ls /opt"), "");
    on("bare", "apt-get update && apt-get install -y iptables");
    assert.match(fs.readFileSync(mirrorLog(), "utf8"), /^198\.51\.100\.69 GET \/debian\/iptables_.* 200$/m);
  });

  it("serves every download of the product, with a checksum that matches", () => {
    const release = releaseFor(DEFAULT_VERSION);
    for (const { url, checksumUrl } of downloadsFor(release, ARCH, MIRROR_URL)) {
      on("full", `set -o pipefail; sum=$(curl -fsS ${url} | sha256sum) && curl -fsS ${checksumUrl} | grep \${sum%% *}`);
    }
    assert.match(
      on("full", `curl -fsS ${located(flannel.source(flannel.versionFor()), MIRROR_URL)}`),
      /kind: DaemonSet/,
    );
  });

  it("runs an image from the registry in a host's containerd", () => {
    const image = "registry.lab/k8s/music:v3";
    on("full", `systemctl start containerd && ctr images pull --plain-http ${image}`);
    on("full", `ctr run --detach --null-io --net-host ${image} web`);
    assert.equal(
      on(
        "bare",
        "until exec 3<>/dev/tcp/198.51.100.6/80; do [ $SECONDS -lt 20 ] || exit; sleep 0.2; done; printf 'GET / HTTP/1.0\\n\\n' >&3; tail -1 <&3",
      ),
      "full",
    );
  });

  it("gives kube-proxy's image an iptables whose rules the host sees", () => {
    const image = "registry.lab/kube-proxy:" + DEFAULT_VERSION;
    const rule = "-A POSTROUTING -s 10.244.0.0/16 -m comment --comment pod -j MASQUERADE";
    on("full", `systemctl start containerd && ctr images pull --plain-http ${image}`);
    on("full", `ctr run --rm --net-host --cap-add CAP_NET_ADMIN ${image} proxy iptables -t nat ${rule}`);
    assert.ok(on("full", "iptables -t nat -S").includes(rule));
  });

  describe("with Pulumi", () => {
    const tryUp = (input) => {
      write("input.json", JSON.stringify(input));
      return attempt(["exec", "--", "pulumi", "up", "--yes"]);
    };
    /** Returns what the commands of this run added to the host's file `ran`. */
    const up = (input) => {
      const { status, output } = tryUp(input);
      assert.equal(status, 0, output);
      return on("bare", "cd /home/ops; cat ran; rm -f ran");
    };

    before(() => {
      fs.copyFileSync(path.join(CHECKOUT, "Pulumi.yaml"), path.join(folder, "Pulumi.yaml"));
      for (const name of ["cli", "node_modules"]) fs.symlinkSync(path.join(CHECKOUT, name), path.join(folder, name));
      write("package.json", "{}");
      write("index.ts", PROGRAM);
      lab("exec", "--", "pulumi", "stack", "init", "test");
    });

    it("fails with the command and its output", () => {
      const { status, output } = tryUp({ create: "echo oops >&2; exit 3" });
      assert.notEqual(status, 0);
      assert.match(output, /Process exited with status 3: running "echo oops >&2; exit 3":\s+oops/);
    });

    it("runs a command through a forwarded port as a user with sudo, and keeps its secrets", () => {
      const login = { host: "127.0.0.1", hostKey: on("bare", "cat /etc/ssh/ssh_host_ed25519_key.pub") };
      assert.equal(up({ create: "echo created >>ran; sudo id -un; wc -c", login }), "created");
      const outputs = JSON.parse(lab("exec", "--", "pulumi", "stack", "output", "--json"));
      assert.deepEqual(outputs, { stdout: "root\n4", shouted: "ROOT\n4" });
      assert.doesNotMatch(lab("exec", "--", "pulumi", "stack", "export"), /hush|PRIVATE KEY/);
      assert.match(on("bare", "journalctl -u ssh"), /Accepted publickey for ops/);
    });

    it("runs nothing for a change that is ignored", () => {
      assert.equal(up({ create: "echo again >>ran", ignoreChanges: ["create", "connection"] }), "");
    });

    it("refuses another host's key", () => {
      const login = { hostKey: on("full", "cat /etc/ssh/ssh_host_ed25519_key.pub") };
      assert.match(tryUp({ create: "true", login }).output, /after 1 failed attempts: .*host key mismatch/);
    });

    it("updates in place, here through a bastion, and replaces only for `triggers`", () => {
      const input = { create: "echo ${SSH_CLIENT%% *} >>ran", login: { proxy: { host: "198.51.100.6" } } };
      assert.equal(up(input), "198.51.100.6");
      assert.equal(up({ ...input, triggers: [1] }), "198.51.100.6\ndeleted");
    });
  });

  describe("with the power switch", () => {
    it("keeps a host's disk and network settings over a power cut", () => {
      const forwarding = "cat /proc/sys/net/ipv4/ip_forward";
      assert.equal(on("bare", `echo net.ipv4.ip_forward=1 >/etc/sysctl.d/test.conf; ${forwarding}`), "0");
      lab("off", "bare");
      assert.match(attempt(["ssh", "bare", "--", "true"]).stderr, /bare: it is off/);
      lab("on", "bare");
      assert.equal(on("bare", forwarding), "1");
      assert.equal(on("bare", "journalctl -u ssh | grep -c 'Server listening on 0.0.0.0'"), "2");
    });

    it("brings a host back from a reboot", () => {
      const boot = "cat /proc/sys/kernel/random/boot_id";
      const before = on("bare", boot);
      lab("reboot", "bare");
      assert.notEqual(on("bare", boot), before);
      assert.equal(on("bare", "journalctl -b -1 | grep -c 'Reached target reboot.target'"), "1");
    });

    it("wipes the disk but not the host key", () => {
      const key = on("bare", "touch /root/left /var/left; cat /etc/ssh/ssh_host_ed25519_key.pub");
      lab("wipe", "bare");
      assert.equal(on("bare", "ls /root/left /var/left 2>/dev/null; cat /etc/ssh/ssh_host_ed25519_key.pub"), key);
    });

    it("leaves no mount, namespace, cgroup or file after `down`", () => {
      assert.ok(recordedCgroups.every((cgroup) => fs.existsSync(cgroup)));
      lab("down");
      // A cgroup cannot be removed while it holds a process.
      assert.deepEqual(
        [...recordedCgroups, stateDir()].filter((left) => fs.existsSync(left)),
        [],
      );
      assert.doesNotMatch(fs.readFileSync("/proc/self/mounts", "utf8"), /test-hosts/);
    });
  });
});
