const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { assertMessages, edited, errorsOf, fixture, specOf, write } = require("../config/support");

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
    const { status, stdout, stderr } = muster("check", write(edited("kubekey.yaml", ["flannel", "kubeovn"])));
    assert.equal(status, 0);
    assert.match(stdout, /^Apple +203\.0\.113\.10 +22 +ops +192\.0\.2\.10 +control-plane, etcd$/m);
    assert.match(stdout, /\(KubeKey Cluster\): 3 hosts, Kubernetes v1\.31\.4/);
    assert.match(
      stderr,
      /^warning: .*v1\.31\.4 is past its end of life.*\nwarning: .*:36: .*"kubeovn".* pulumi up refuses\.\n$/,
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

  const listWith = (more) =>
    write(JSON.stringify({ hosts: { m: { address: "192.0.2.1", roles: ["control-plane"] } }, ...more }));

  it("names every fault of the manifests at once", () => {
    const manifests = ["absent.yaml", write("kind: [a"), "https://example.com/a.yaml", write("")];
    const { errors } = JSON.parse(muster("check", "--json", listWith({ kubernetes: { manifests } })).stdout);
    assertMessages(errors, [
      /names a URL/,
      /absent\.yaml: no such file/,
      /list:1: unexpected end/,
      /gives no Kubernetes object/,
    ]);
  });

  it("fails on all that pulumi up refuses with no host", () => {
    const kubernetes = {
      version: "v1.20.4",
      network: "calico",
      audit: { policy: "no-policy.yaml" },
      kubeadm: { cluster: { apiServer: { extraArgs: { "token-auth-file": "/etc/tokens" } } } },
    };
    const more = {
      files: { "/etc/motd": { source: "no-motd" } },
      registries: { "r.example.com": { caPath: "no-ca" } },
    };
    const { status, stdout } = muster("check", "--json", listWith({ kubernetes, ...more }));
    assert.equal(status, 1);
    assertMessages(JSON.parse(stdout).errors, [
      /no-ca/,
      /no-motd/,
      /no-policy/,
      /calico .* needs Kubernetes 1\.21/,
      /cannot see \/etc\/tokens/,
    ]);
    const removed = { version: "v1.37.3", kubeletArgs: { "pod-infra-container-image": "pause" } };
    assert.match(
      muster("check", listWith({ kubernetes: removed })).stderr,
      /^muster: .*removed the flag --pod-infra-container-image/,
    );
    assert.equal(muster("check", listWith({ kubernetes: removed, adopt: true })).status, 0);
  });

  it("only warns of such a fault in another tool's file, since the stack can settle it", () => {
    const { status, stderr } = muster(
      "check",
      write(edited("kubekey.yaml", ["flannel", "calico"], ["1.31.4", "1.20.4"])),
    );
    assert.equal(status, 0);
    assert.match(stderr, /^warning: .*needs Kubernetes 1\.21.* Until then, pulumi up refuses\.$/m);
  });

  it("warns of the secrets that a list lacks, and fails on those that its stack lacks", () => {
    const s3 = { endpoint: "https://s3.example.com", bucket: "backups" };
    const backups = { schedule: "0 2 * * *", recipient: `age1${"q".repeat(58)}`, s3 };
    const list = listWith({ backups, files: { "/etc/token": {} } });
    const alone = muster("check", list);
    assert.equal(alone.status, 0);
    assertMessages(alone.stderr.trim().split("\n"), [
      /token"\]\.content: is not in the list/,
      /accessKey/,
      /secretKey/,
    ]);
    const secret = { secure: "v1:abc" };
    const stackWith = (keys) =>
      write(
        JSON.stringify({
          config: {
            "muster:inventory": list,
            "muster:files": { "/etc/token": { content: secret } },
            "muster:backups": { s3: keys },
          },
        }),
      );
    const lacking = muster("check", stackWith({ accessKey: "name" }));
    assert.equal(lacking.status, 1);
    assert.match(lacking.stderr, /^muster: backups\.s3\.secretKey: is missing\. Run: pulumi config set --secret/);
    const whole = muster("check", stackWith({ accessKey: "name", secretKey: secret }));
    assert.deepEqual([whole.status, whole.stderr], [0, ""]);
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

  const refused = {
    "a network that Muster lacks": ["kube_network_plugin: weave", /unknown pod network "weave"/],
    "dual stack": ["kube_pods_subnet: 10.32.0.0/16,2001:db8::/56", /podsCidr: .* not an IPv4 range/],
    "a network that is a template": [`kube_network_plugin: "{{ a | b }}"`, /unknown pod network "FILL IN"/],
  };
  for (const [name, [line, fault]] of Object.entries(refused)) {
    it(`writes a list that is still refused for ${name}`, () => {
      const { stdout } = muster("import", write(edited("kubespray.ini"), { "group_vars/all.yml": line }));
      assertMessages(errorsOf(stdout), [fault]);
    });
  }

  it("writes pools and the production settings, or with --reading 1 what a running cluster has", () => {
    const file = fixture("production/hosts.ini");
    const { readings, ...latest } = specOf(file);
    const { stdout, stderr } = muster("import", file);
    assert.deepEqual(specOf(write(stdout)), latest);
    assert.match(stderr, /import with its own reading, such as --reading 1/);
    assert.deepEqual(specOf(write(muster("import", file, "--reading", "1").stdout)), readings[0].spec);
  });

  it("overwrites nothing", () => {
    const output = write("mine");
    const { status, stderr } = muster("import", fixture("kubekey.yaml"), "-o", output);
    assert.deepEqual([status, fs.readFileSync(output, "utf8")], [1, "mine"]);
    assert.match(stderr, /exists already/);
  });
});
