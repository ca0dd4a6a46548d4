// The scripts on one real host, with no engine and no cluster: odd hosts, and text that must stay text.
const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const yaml = require("js-yaml");
const toml = require("smol-toml");
const { prepareScript } = require("../../../components/kubernetes/prepare/script");
const { markValues } = require("../../../components/kubernetes/values");
const { RESET_SCRIPTS } = require("../../../components/runtime/removal/reset-scripts");
const { validate } = require("../../../config/schema/validate");
const { MIRROR_URL } = require("../../../lab/settings");
const { SITE_DEFAULTS } = require("../../../lab/site-defaults");
const { initConfig } = require("../../../plan/render/kubeadm");
const { kubeletFlags } = require("../../../plan/render/kubelet");
const { shellQuote } = require("../../../config/text/shell");
const { parseHostFacts } = require("../../../survey/host/facts");
const { setUpFaults } = require("../../support/lab/faults");
const { CHECKOUT, eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");
const { generator, NUMBER_LIKE } = require("../../support/texts");
const { controlPlane } = require("../../support/world");

const LAB = "test-hosts-scripts";
const hosts = { n1: controlPlane(11) };
const identity = { id: "id", project: "muster", stack: "test" };
const specOf = (settings) =>
  validate([SITE_DEFAULTS, { hosts, ...settings }].map((settings) => ({ source: "test", settings })));
const numbered = (prefix, items) => Object.fromEntries(items.map((item, index) => [`${prefix}${index}`, item]));

describe("scripts on a host", function () {
  this.timeout(2 * MINUTE);
  const lab = useLab(LAB);
  const project = new Project(lab);
  const [root] = specOf().hosts;
  const on = (command, input) => lab.on("n1", command, input);
  const as = (ssh) => ({ ...root, ssh: { ...root.ssh, ...ssh } });

  async function runAll(pairs) {
    const runner = require.resolve("../../support/run-scripts");
    // JSON would drop a value that is undefined, which a script gets as empty.
    const input = JSON.stringify(pairs, (key, value) => (/^[A-Z]/.test(key) ? (value ?? "") : value));
    return JSON.parse(await lab.run(["exec", "--", "node", runner], { input }));
  }
  const run = async (script, target = root) => (await runAll([[target, script]]))[0];

  /** A script of these lines, after one of Muster's own files. */
  function scriptWith(source, lines, values) {
    project.write("script.sh", `source ${path.relative(project.folder, path.join(CHECKOUT, source))}\n${lines}\n`);
    return { file: path.join(project.folder, "script.sh"), values, deadline: 60 };
  }

  async function prepare(settings) {
    const seen = await run({
      file: path.join(CHECKOUT, "survey/kubernetes/probe.sh"),
      values: { API_SECONDS: 0, VERSION: "", BESIDE_A_RUN: false, VIRTUAL_ADDRESS: "" },
      deadline: 60,
    });
    const facts = parseHostFacts(seen, Date.now());
    return run(prepareScript({ spec: specOf(settings), identity }, { host: root, facts }));
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts });
  });
  after(() => project.remove());

  it("end at their deadline, and name the step", async () => {
    const { error } = await run({ ...scriptWith("ssh/common.sh", "step dozing\nsleep 600"), deadline: 2 });
    assert.match(error, /^n1 .*ran out of time while dozing/);
    assert.equal(await on("pgrep -x sleep || true"), "");
  });

  it("take one that was sent ahead and never started off a host with no mark", async () => {
    await on("touch /run/muster-prepare.sh.waiting");
    const values = { CLUSTER_ID: identity.id, NAME: "n1", PEERS: [], RESET_IF: "destroying" };
    assert.deepEqual(await run(RESET_SCRIPTS.kubernetes(values)), {});
    assert.equal(await on("find /run -maxdepth 1 -name 'muster-*.sh.*'"), "");
  });

  it("do work side by side, and fail with the message of the one that failed", async () => {
    // Each of the two ends only once the other has begun.
    const lines = `meet() { touch "/run/$1"; retry 20 test -f "/run/$2"; }
      in_background a meet a b; in_background b meet b a; await_background a; await_background b
      fact met <<<yes`;
    assert.deepEqual(await run(scriptWith("components/shell/background.sh", lines)), { met: "yes" });
    for (const [work, message] of [
      ["fail it broke", /^n1 \(\S+\): it broke$/],
      ["cat /nowhere", /^n1 .*failed while starting: cat: \/nowhere: No such file/],
    ]) {
      const failing = `in_background a true; in_background b ${work}; await_background a; await_background b`;
      assert.match((await run(scriptWith("components/shell/background.sh", failing))).error, message);
    }
  });

  it("remove flannel's routes to other nodes' pods, and no other route", async () => {
    await on(`mkdir -p /run/flannel; echo FLANNEL_NETWORK=10.244.0.0/16 >/run/flannel/subnet.env
      for range in 10.244.7.0/24 10.245.7.0/24; do ip route add $range via 198.51.100.12; done`);
    const values = {
      ...markValues(identity, root),
      NETWORK_PATHS: ["/run/flannel"],
      NETWORK_LINKS: [],
      NETWORK_RULES: [],
    };
    const lines = "clear_devices; clear_devices; ip route list root 10.0.0.0/8 | cut -d ' ' -f 1 | fact left";
    assert.deepEqual(await run(scriptWith("components/kubernetes/shell/clear-node.sh", lines, values)), {
      left: "10.245.7.0/24",
    });
  });

  it("log in and pass sudo with any password", async () => {
    const passwords = numbered(
      "user",
      generator(1)
        .texts(40)
        .filter((text) => !text.includes("\n"))
        .slice(0, 8),
    );
    const add = ([
      user,
      password,
    ]) => `useradd -m ${user}; printf '%s\\n' ${shellQuote(`${user}:${password}`)} | chpasswd
      echo '${user} ALL=(ALL) ALL' >>/etc/sudoers.d/users`;
    await setUpFaults(lab, { n1: Object.entries(passwords).map(add).join("\n") });
    const script = scriptWith("ssh/common.sh", 'fact who <<<"$SUDO_USER is $(id -un)"');
    const seen = await runAll(Object.entries(passwords).map(([user, password]) => [as({ user, password }), script]));
    assert.deepEqual(
      seen,
      Object.keys(passwords).map((user) => ({ who: `${user} is root` })),
    );
  });

  it("pass on what a login that gets no shell says", async () => {
    await on(`useradd -m -p '*' cloud; mkdir ~cloud/.ssh
      sed 's/^/command="echo Please log in as ubuntu" /' ~/.ssh/authorized_keys >~cloud/.ssh/authorized_keys`);
    const { error } = await run(scriptWith("ssh/common.sh", "true"), as({ user: "cloud" }));
    assert.match(error, /^n1 .*did not run to its end \(Please log in as ubuntu\)/);
  });

  it("put any text at any path, and give back what was there", async () => {
    const random = generator(2);
    const PATHS = random.texts(40).map((text, index) => `/srv/files/${index} ${text.replaceAll("\n", "")}`);
    const TEXTS = random.texts(40);
    const lines = `mkdir -p /srv/files "$STATE"
      for path in "\${PATHS[@]:0:20}"; do echo owners >"$path"; done
      for _ in 1 2; do for i in "\${!PATHS[@]}"; do put "\${PATHS[i]}" "\${TEXTS[i]}"; done; done
      for path in "\${PATHS[@]}"; do cat "$path"; printf '\\0'; done | fact put
      release_all
      cat /srv/files/* | fact left`;
    const seen = await run(scriptWith("components/shell/files.sh", lines, { STATE: "/srv/state", PATHS, TEXTS }));
    assert.deepEqual(seen, { put: `${TEXTS.join("\0")}\0`, left: Array(20).fill("owners").join("\n") });
  });

  it("read the site's proxy however /etc/environment spells it", async () => {
    const FILES = [
      'http_proxy="http://p:1"\r\nNO_PROXY="a, b"\r\n',
      "# http_proxy=old\n  export HTTP_PROXY='http://p:1'\nno_proxy=a, b",
      "http_proxy=http://p:1  # the site's\nno_proxy=a, b \n",
    ];
    const lines = `for text in "\${FILES[@]}"; do
        printf '%s' "$text" >/etc/environment
        (use_site_proxy; echo "$http_proxy|$https_proxy|$no_proxy|")
      done | fact read
      : >/etc/environment`;
    const { read } = await run(scriptWith("components/shell/download.sh", lines, { FILES, SITE_SERVERS: [] }));
    assert.deepEqual(read.split("\n"), Array(3).fill("http://p:1||a, b|"));
  });

  it("stage a download only if it matches its checksum", async () => {
    const folder = `/var/lib/muster-lab/${LAB}/mirror/site[1-2]`;
    const url = `${MIRROR_URL}/site[1-2]/tool`;
    const DOWNLOADS = [{ name: "tool", version: "v1", url, checksumUrl: `${url}.sha256` }];
    const script = scriptWith("components/shell/download.sh", 'stage tool\nfact tool <"$STAGED/tool"', { DOWNLOADS });
    fs.mkdirSync(folder);
    fs.writeFileSync(`${folder}/tool.sha256`, createHash("sha256").update("whole").digest("hex"));
    fs.writeFileSync(`${folder}/tool`, "spoilt");
    assert.match((await run(script)).error, /^n1 .*tool does not match its checksum/);
    fs.writeFileSync(`${folder}/tool`, "whole");
    assert.deepEqual(await run(script), { tool: "whole" });
  });

  it("ask dnf for the RHEL family's packages, and wait for its lock until the deadline", async () => {
    await setUpFaults(lab, { n1: "dnf_for_apt" });
    const lines =
      "PACKAGES[absent]=rhels\nneed_packages sh absent\nfact asked </run/dnf-asked\nfact ip <<<${PACKAGES[ip]}";
    const script = scriptWith("components/shell/packages.sh", lines, { LOCK_SECONDS: 2 });
    const { asked, ip } = await run(script);
    assert.match(asked, /^install -y .*True rhels$/);
    assert.equal(ip, "iproute");
    await on("touch /run/dnf-locked");
    assert.match((await run(script)).error, /^n1 .*waited 2 s for another package manager: .*locked by 4242/);
    await on("mv /usr/bin/apt-get.hidden /usr/bin/apt-get");
  });

  describe("that prepare it", () => {
    const texts = generator(3).texts(60);
    const registries = Object.fromEntries(
      texts.map((text, i) => [`r${i}.example`, { username: text, password: text }]),
    );
    const started = () => on("systemctl show --value --property InvocationID containerd muster-api-proxy");

    before(async () => {
      await setUpFaults(lab, { n1: "generated_containerd_config" });
      assert.deepEqual(await prepare({ registries }), {});
    });

    it("give the owner's default runtime the systemd driver, and containerd any registry login", async () => {
      const { containerd } = JSON.parse(await on("crictl info 2>/dev/null")).config;
      const { registry } = toml.parse(await on("containerd config dump")).plugins["io.containerd.cri.v1.images"];
      assert.equal(containerd.defaultRuntimeName, "gpu");
      assert.deepEqual(containerd.runtimes.gpu.options, { BinaryName: "runc", SystemdCgroup: true });
      for (const [host, { username, password }] of Object.entries(registries)) {
        const { auth } = registry.configs[host];
        assert.deepEqual([auth.username, auth.password], [username, password]);
      }
    });

    it("restart nothing when they run again", async () => {
      const before = await started();
      assert.deepEqual(await prepare({ registries }), {});
      assert.equal(await started(), before);
    });

    it("take away a dropped registry's file, and spare the one that the owner then writes", async () => {
      const file = "/etc/containerd/certs.d/r0.example/hosts.toml";
      assert.deepEqual(await prepare(), {});
      await on(`test ! -e ${file} && echo '# owners' >${file}`);
      assert.deepEqual(await prepare(), {});
      assert.equal(await on(`cat ${file}`), "# owners");
    });

    it("check the cgroup driver in effect, and not the file", async () => {
      await setUpFaults(lab, { n1: "containerd_reads_other_config" });
      assert.match((await prepare()).error, /^n1 .*does not use the systemd cgroup driver/);
    });

    it("let kubeadm read any name, taint and argument as text", async () => {
      const values = generator(4, NUMBER_LIKE).texts(300);
      const extraArgs = numbered("a", [...texts, ...values]);
      const spec = specOf({
        hosts: {
          "1e3": controlPlane(11, {
            roles: ["control-plane", "worker"],
            taints: values.map((value, i) => `k${i}=${value}:NoSchedule`),
          }),
        },
        kubernetes: { kubeadm: { cluster: { apiServer: { extraArgs } } } },
      });
      const read = await on(
        "cat >old.yaml; kubeadm config migrate --old-config old.yaml",
        initConfig(spec, spec.hosts[0]),
      );
      const [{ nodeRegistration }, { apiServer }] = yaml.loadAll(read, null, { schema: yaml.FAILSAFE_SCHEMA });
      assert.equal(nodeRegistration.name, "1e3");
      assert.deepEqual(
        nodeRegistration.taints.map(({ value }) => value),
        values,
      );
      assert.deepEqual(Object.fromEntries(apiServer.extraArgs.map(({ name, value }) => [name, value])), extraArgs);
    });

    it("let systemd hand the kubelet any argument", async () => {
      const kubeletArgs = numbered("a", generator(5).texts(200));
      const flags = `${kubeletFlags(specOf({ kubernetes: { kubeletArgs } }))}\n`;
      await on("mkdir -p /var/lib/kubelet; cat >/var/lib/kubelet/muster-flags.env", flags);
      await setUpFaults(lab, { n1: "recording_kubelet" });
      const words = (await eventually(() => on("cat /run/kubelet-words"), 10)).split("\0").slice(3, -1);
      assert.deepEqual(
        words,
        Object.entries(kubeletArgs).map(([name, value]) => `--${name}=${value}`),
      );
    });
  });
});
