const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { edited, fixture, specOf, write } = require("../config/support");

const MUSTER = path.join(__dirname, "../../../cli/muster.js");
const muster = (...words) => spawnSync(process.execPath, [MUSTER, ...words], { encoding: "utf8" });

describe("muster plan", () => {
  it("shows what the demo would build, with no host", () => {
    const { status, stdout } = muster("plan", "Pulumi.dev.yaml");
    assert.equal(status, 0);
    assert.match(stdout, /start a cluster on cp1; join worker1, worker2[^]*DaemonSet\.apps\/web/);
  });
});

describe("muster check", () => {
  it("prints a table, and warnings apart from it", () => {
    const { status, stdout, stderr } = muster("check", write(edited("kubekey.yaml", ["flannel", "cilium"])));
    assert.equal(status, 0);
    assert.match(stdout, /^Apple +203\.0\.113\.10 +22 +ops +192\.0\.2\.10 +control-plane, etcd$/m);
    assert.match(stdout, /\(KubeKey Cluster\): 3 hosts, Kubernetes v1\.31\.4/);
    assert.match(
      stderr,
      /^warning: .*v1\.31\.4 is past its end of life.*\nwarning: .*:36: .*"cilium".* pulumi up refuses\.\n$/,
    );
  });

  it("says in one line that its pipe was closed", async () => {
    const child = spawn(process.execPath, [MUSTER, "check", "Pulumi.dev.yaml"]);
    child.stdout.destroy();
    const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    assert.deepEqual([stderr, code], ["muster: cannot write all of its output (the pipe was closed).\n", 141]);
  });

  it("reads the list's manifests", () => {
    for (const [text, fault] of [
      ["", /gives no Kubernetes object/],
      ["kind: Service", /object 1: apiVersion is missing/],
    ]) {
      const list = {
        hosts: { m: { address: "192.0.2.1", roles: ["control-plane"] } },
        kubernetes: { manifests: [write(text)] },
      };
      const { status, stderr } = muster("check", write(JSON.stringify(list)));
      assert.equal(status, 1);
      assert.match(stderr, fault);
    }
  });

  it("takes a host with only the role etcd", () => {
    const { status, stderr } = muster("check", write(edited("native.yaml", ["- worker", "- etcd"])));
    assert.equal(status, 0);
    assert.match(stderr, /^warning: kubernetes\.version: v1\.33\.2 is past its end of life.*\n$/);
  });

  it("warns once of a version that is newer than Muster knows, and not of one that is unset", () => {
    const hosts = "hosts: {m1: {address: 192.0.2.1, roles: [control-plane]}}";
    assert.equal(muster("check", write(hosts)).stderr, "");
    const { status, stderr } = muster("check", "--json", write(`${hosts}\nkubernetes: {version: 1.99.0}`));
    assert.equal(status, 0);
    assert.match(stderr, /^warning: kubernetes\.version: v1\.99\.0 is newer than Muster knows.*\n$/);
  });

  it("prints JSON with no password", () => {
    const { status, stdout } = muster(
      "check",
      "--json",
      write("[kube_control_plane]\nA ansible_host=192.0.2.1 ansible_password=hunter2\n"),
    );
    assert.equal(status, 0);
    assert.deepEqual(JSON.parse(stdout), {
      ok: true,
      hosts: [
        {
          name: "A",
          address: "192.0.2.1",
          internalAddress: "192.0.2.1",
          port: 22,
          user: null,
          roles: ["control-plane"],
        },
      ],
      kubernetesVersion: null,
      podsCidr: null,
      servicesCidr: null,
      networkPlugin: null,
    });
  });

  it("fails on a broken file with every error, in either form", () => {
    const file = write(edited("native.yaml", ["2222", "x"], ["v1.33.2", "1.30"]));
    const [plain, json] = [muster("check", file), muster("check", file, "--json")];
    const { ok, errors } = JSON.parse(json.stdout);
    assert.deepEqual([plain.status, plain.stdout, json.status, ok, errors.length], [1, "", 1, false, 2]);
    assert.equal(plain.stderr, `muster: 2 problems:\n  - ${errors[0]}\n  - ${errors[1]}\n`);
  });

  it("answers in JSON for a file that is not there", () => {
    const { status, stdout } = muster("check", "--json", `${write("")}.gone`);
    assert.equal(status, 1);
    assert.match(JSON.parse(stdout).errors[0], /no such file/);
  });

  it("lets no control character reach the terminal", () => {
    const file = write(edited("kubespray.yaml", ["ubuntu", '"\\e[2J\\x9b\\u202e"'], ["1.32.5", '"\\e]0;x\\a"']));
    for (const { status, stdout, stderr } of [
      muster("check", file),
      muster("check", file, "--json"),
      muster("import", file),
    ]) {
      assert.equal(status, 0);
      assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
    }
  });
});

describe("muster import", () => {
  it("writes a list that, with the secrets it names, builds the same cluster", () => {
    const output = path.join(write(""), "../hosts.yaml");
    const { status, stdout, stderr } = muster("import", fixture("kubekey.yaml"), "--output", output);
    assert.deepEqual([status, stdout], [0, ""]);
    assert.doesNotMatch(fs.readFileSync(output, "utf8") + stderr, /007312|12e3|0x1F4/);
    assert.deepEqual(stderr.match(/(?<=pulumi config set --secret --path ).*/g), [
      "muster:hosts.Apple.ssh.password",
      "muster:hosts.pear10.ssh.password",
      `'muster:registries["images.example.com"].password'`,
    ]);
    const secrets = {
      hosts: { Apple: { ssh: { password: "007312" } }, pear10: { ssh: { password: "12e3" } } },
      registries: { "images.example.com": { password: "0x1F4" } },
    };
    assert.deepEqual(specOf(output, secrets), specOf(fixture("kubekey.yaml")));
  });

  it("prints the list, with what it could not carry over as comments", () => {
    const { stdout } = muster("import", fixture("kubespray/inventory.ini"));
    assert.match(stdout, /^# .*metallb_enabled: is not honoured/m);
    assert.equal(specOf(write(stdout)).hosts[1].ssh.bastion.address, "203.0.113.1");
  });

  it("overwrites nothing", () => {
    const output = write("mine");
    const { status, stderr } = muster("import", fixture("kubekey.yaml"), "-o", output);
    assert.deepEqual([status, fs.readFileSync(output, "utf8")], [1, "mine"]);
    assert.match(stderr, /exists already/);
  });
});
