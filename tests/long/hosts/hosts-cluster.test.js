// One cluster on hosts that have every fault that Muster mends. Later tests use the hosts that earlier ones set free.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const toml = require("smol-toml");
const { LiveCluster } = require("../../support/lab/cluster");
const { setUpFaults } = require("../../support/lab/faults");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { core, daemonSet, manifest, service } = require("../../support/lab/objects");
const { Project } = require("../../support/project");
const site = require("../../support/lab/site");
const { controlPlane, worker } = require("../../support/world");

const LAB = "test-hosts-cluster";
const LAB_FOLDER = `/var/lib/muster-lab/${LAB}`;
const [PASSWORD, PASSPHRASE] = [`it's a $ecret "密码"`, "open sesame"];
const HOSTS = {
  m1: controlPlane(11),
  bare: worker(12, { ssh: { user: "ops", port: 2200, password: PASSWORD } }),
  swapper: worker(13, { ssh: { keyPath: "locked-key", passphrase: PASSPHRASE } }),
  stuck: worker(14),
};
const BASTION = { address: "198.51.100.9", roles: ["swarm-etcd", "swarm-manager", "swarm-node"] };
const IMAGES = [site.PLAIN, site.PRIVATE, "docker.io"].map((registry) => `${registry}/k8s/music:v3`);
const WEB = "app=web";

describe("a cluster on awkward hosts", function () {
  this.timeout(8 * MINUTE);
  const lab = useLab(LAB);
  const project = new Project(lab);
  const others = [];
  const cluster = new LiveCluster(project);
  const read = (file) => fs.readFileSync(path.join(project.folder, file), "utf8");
  const publicKey = async (host) => /ssh-ed25519 \S+/.exec(await lab.on(host, "cat /etc/ssh/*ed25519_key.pub"))[0];
  const newKeys = (host) => lab.on(host, "rm /etc/ssh/ssh_host_* && ssh-keygen -A && systemctl restart ssh");
  /** What a restart on m1 or bare would change, as lines. */
  async function running() {
    const ids = "crictl ps --quiet; systemctl show --property InvocationID containerd kubelet muster-api-proxy";
    return (await Promise.all(["m1", "bare"].map((host) => lab.on(host, ids)))).join("\n").split("\n");
  }
  let firstRun, afterFirstRun;

  function list(...names) {
    project.write("hosts.yaml", {
      ssh: { bastion: { address: BASTION.address, user: "root", keyPath: "~/.ssh/id_rsa" } },
      hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])),
      kubernetes: { manifests: ["web.yaml"] },
      system: { openFirewall: true, permissiveSelinux: true, packageLockTimeout: 20 },
      registries: site.REGISTRIES,
      allowMassRemoval: true,
    });
  }

  async function otherStack(name) {
    const other = new Project(lab, name);
    others.push(other);
    await other.init();
    return other;
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: { m1: HOSTS.m1, swapper: worker(13), bastion: BASTION } });
    await project.boot({ hosts: { m1: HOSTS.m1, bare: HOSTS.bare, stuck: HOSTS.stuck } }, "--blank");
    await site.startSite(project, LAB_FOLDER);
    await project.exec("ssh-keygen", "-q", "-t", "ed25519", "-N", PASSPHRASE, "-f", "locked-key");
    await lab.on("swapper", "cat >/root/.ssh/authorized_keys", read("locked-key.pub"));
    await lab.on("bare", "cat >/root/password", PASSWORD);
    const proxy = `site_proxy http://${site.PROXY}`;
    await setUpFaults(lab, {
      m1: `chatter; second_nic 11; ${proxy}`,
      bare: `sudo_password ops "$(cat /root/password)"; rm /home/ops/.ssh/authorized_keys; noexec; hostname same; ${proxy}
        hold_dpkg_lock /var/lib/muster/kubernetes/mark`,
      swapper: `swap; unversioned_containerd_config; selinux; firewalld; second_nic 13; hostname same; ${proxy}`,
      stuck: "hold_dpkg_lock",
    });
    project.write("web.yaml", manifest(daemonSet("web"), service("web", "web")));
    await project.init();
    list("m1", "bare", "stuck");
    firstRun = await project.fail("up");
    afterFirstRun = await running();
    list("m1", "bare", "swapper");
    await project.succeed("up", "--diff").catch((error) => assert.fail(`${firstRun.output}\n${error.message}`));
    await cluster.connect();
  });
  after(() => [project, ...others].forEach((each) => each.remove()));

  it("waits for a dpkg lock; at the deadline it carries on, names the holder and lets it live", async () => {
    const holder = await lab.on("stuck", "systemctl show --value --property MainPID lock-holder");
    assert.match(firstRun.output, new RegExp(`stuck .*waited 20 s .*held by process ${holder} \\(perl\\)`));
    assert.match(firstRun.output, /the roll call failed for 1 of 3 nodes/);
    assert.match(firstRun.output, /bare .*waiting for another package manager/);
  });

  it("joins hosts with one host name, passwords, a passphrase, noexec and chatter, by listed name and address", async () => {
    const expected = { m1: "198.51.100.11", bare: "198.51.100.12", swapper: "198.51.100.13" };
    assert.deepEqual(await cluster.readyNodes(), expected);
    assert.equal(await cluster.kubectl("get", "--raw", "/readyz"), "ok");
  });

  it("restarts nothing on the old hosts when one is added behind a proxy", async () => {
    const now = await running();
    assert.deepEqual(
      afterFirstRun.filter((id) => !now.includes(id)),
      [],
    );
  });

  it("shows no secret in its output or its plain state", async () => {
    const seen = project.transcript + (await project.pulumi("stack", "export"));
    for (const secret of ["$ecret", PASSPHRASE, site.PASSWORD, "PRIVATE KEY"])
      assert.ok(!seen.includes(secret), secret);
  });

  it("keeps etcd and the pod network on the listed address, not on the default route's", async () => {
    assert.match(await lab.on("m1", "ss -Hltn 'sport = 2380'"), /198\.51\.100\.11:2380/);
    assert.match(await lab.on("swapper", "ip -d link show flannel.1"), /local 198\.51\.100\.13 dev eth0/);
    await cluster.assertPodsTalk(WEB, "bare", "swapper", "web");
  });

  it("keeps cluster traffic off the site's proxy, and pulls through it what is not the site's own", async () => {
    const { bare, swapper } = await cluster.readyPods(WEB);
    for (const { metadata } of [bare, swapper]) await cluster.kubectl("logs", metadata.name);
    assert.equal(read("proxy.log"), "");
    // A control plane that knew the proxy would use it for the nodes that join later.
    assert.doesNotMatch(await cluster.kubectl("get", "pods", "-n", "kube-system", "-o", "yaml"), /https?_proxy/i);
    await assert.rejects(lab.on("bare", "crictl pull outside.invalid/app:1"), /Forbidden/);
    assert.match(read("proxy.log"), /^outside\.invalid:443$/m);
  });

  it("runs containerd with the systemd driver and the supplied pause image, keeping the owner's settings", async () => {
    const { config } = JSON.parse(await lab.on("swapper", "crictl info 2>/dev/null"));
    assert.equal(config.containerd.runtimes.runc.options.SystemdCgroup, true);
    // containerd 2 tells crictl nothing of its images' settings.
    const images = toml.parse(await lab.on("swapper", "containerd config dump")).plugins["io.containerd.cri.v1.images"];
    assert.match(images.pinned_images.sandbox, /^registry\.lab\/pause:/);
    assert.equal(images.max_concurrent_downloads, 7);
  });

  it("lets containerd pull by plain HTTP, under an own CA with a login, and from a mirror", async () => {
    for (const image of IMAGES) await lab.on("bare", `crictl pull ${image}`);
    await assert.rejects(lab.on("bare", `crictl pull --creds puller:wrong ${IMAGES[1]}`), /401|nauthorized/);
  });

  it("opens firewalld's ports and makes SELinux permissive, as asked", async () => {
    assert.equal(await lab.on("swapper", "getenforce; head -1 /etc/selinux/config"), "Permissive\nSELINUX=permissive");
    const rules = (await lab.on("swapper", "ls /var/fake-firewalld")).split("\n");
    for (const rule of ["public port=8472_udp", "trusted source=10.244.0.0_16"]) {
      assert.ok(rules.includes(`permanent ${rule}`) && rules.includes(`runtime ${rule}`), rules.join("\n"));
    }
  });

  it("passes muster check --hosts once it is built, and holds no host back", async () => {
    const check = ["lab", "exec", "--", "muster", "check", "hosts.yaml", "--hosts"];
    const { output } = await lab.muster(check, { cwd: project.folder });
    assert.match(output, /no fault/);
    assert.doesNotMatch(output, /warning/);
  });

  it("keeps the kubelet running after a reboot with swap in fstab", async () => {
    await lab.run(["off", "swapper"]);
    await lab.run(["on", "swapper"]);
    await eventually(() => lab.on("swapper", "curl -sf http://127.0.0.1:10248/healthz"), 60);
    assert.equal(await lab.on("swapper", "systemctl is-active fake-swap; wc -l </proc/swaps"), "active\n1");
  });

  it("refuses a new host with a member's machine ID", async () => {
    await lab.on("stuck", "cat >/etc/machine-id", await lab.on("bare", "cat /etc/machine-id"));
    list("m1", "bare", "swapper", "stuck");
    const { output } = await project.fail("preview").finally(() => list("m1", "bare", "swapper"));
    assert.match(output, /stuck .*has the machine ID of bare/);
  });

  it("refuses a member's changed key until the printed command accepts it, and then holds the new one", async () => {
    await newKeys("m1");
    const { output } = await project.fail("up");
    assert.match(output, /m1 \(198\.51\.100\.11\): its host key has changed/);
    const [command] = /pulumi config set .*/.exec(output);
    assert.ok(command.includes(await publicKey("m1")), command);
    await project.exec("sh", "-c", command);
    await project.succeed("up");
    await project.pulumi("config", "rm", "muster:hosts");
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("refuses a worker with another key, where one that is only down would be held back", async () => {
    await newKeys("bare");
    await lab.on("bare", "systemctl stop kubelet");
    const { output } = await project.fail("preview");
    assert.match(output, /error: bare \(198\.51\.100\.12\): its host key has changed/);
  });

  it("leaves alone a machine with another key when its line is deleted, and gives the others back as found", async () => {
    project.write("web.yaml", manifest(core("ConfigMap", "only")));
    list("m1");
    const { output } = await project.succeed("up");
    assert.match(output, /bare .*left alone, since its host key has changed/);
    await lab.on("bare", "test -f /etc/kubernetes/kubelet.conf");
    assert.equal(await lab.on("swapper", "head -1 /etc/selinux/config"), "SELINUX=enforcing");
    const owners = "permanent public port=10250_tcp\nruntime public port=10250_tcp";
    assert.equal(await lab.on("swapper", "ls /var/fake-firewalld"), owners);
    assert.doesNotMatch(await lab.on("swapper", "ip link; find /etc/cni /var/lib/cni -type f || true"), /cni|flannel/);
  });

  describe("and then, in other stacks", () => {
    before(() => lab.run(["off", "m1", "bare"]));

    describe("on the host that was removed", () => {
      const settings = {
        kubernetes: { network: "calico", podsCidr: "10.233.64.0/18", timeouts: { ready: 1 } },
        system: { openFirewall: true, permissiveSelinux: true },
      };
      let other;

      /** The key's passphrase is left to an agent. */
      function up(more) {
        const hosts = { swapper: controlPlane(13, { ssh: { keyPath: `${project.folder}/locked-key` } }) };
        other.write("hosts.yaml", { hosts, ...settings, ...more });
        const add = `chmod +x ask; SSH_ASKPASS=./ask SSH_ASKPASS_REQUIRE=force ssh-add ${project.folder}/locked-key`;
        return other.exec("ssh-agent", "sh", "-c", `${add} && pulumi up -y -f --non-interactive`);
      }

      before(async () => {
        await lab.on("swapper", "setenforce 0");
        other = await otherStack("calico");
        other.write("ask", `#!/bin/sh\necho ${PASSPHRASE}\n`);
      });

      it("logs in by an agent, and names a missing image before kubeadm runs", async () => {
        const images = { registry: "registry.lab/absent" };
        await assert.rejects(up({ images }), /swapper .*cannot pull registry\.lab\/absent\/pause:/);
        await lab.on("swapper", "test ! -e /etc/kubernetes/pki/ca.crt");
      });

      it("keeps SELinux permissive at the next boot, though it is so already", async () => {
        assert.equal(await lab.on("swapper", "head -1 /etc/selinux/config"), "SELINUX=permissive");
      });

      // CALICO_MANIFEST names a copy of upstream's manifest, to apply in place of the stand-in.
      it("applies calico with the list's range, address and registry, and does not call dead nodes a success", async () => {
        const folder = `${LAB_FOLDER}/mirror/raw.githubusercontent.com/projectcalico/calico/v3.33.0/manifests`;
        fs.mkdirSync(folder, { recursive: true });
        const source = process.env.CALICO_MANIFEST ?? path.join(__dirname, "../../fixtures/calico-stand-in.yaml");
        fs.copyFileSync(source, `${folder}/calico.yaml`);
        await assert.rejects(up(), /swapper .*is not Ready after 1 s/);
        const get = "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system get daemonset calico-node -o json";
        const [{ env, image }] = JSON.parse(await lab.on("swapper", get)).spec.template.spec.containers;
        const values = Object.fromEntries(env.map(({ name, value }) => [name, value]));
        assert.equal(values.CALICO_IPV4POOL_CIDR, "10.233.64.0/18");
        assert.equal(values.IP_AUTODETECTION_METHOD, "kubernetes-internal-ip");
        assert.equal(image, "registry.lab/calico/node:v3.33.0");
      });
    });

    it("lets Docker pull by plain HTTP, under an own CA with a login, and from a mirror", async () => {
      const other = await otherStack("swarm");
      other.write("hosts.yaml", {
        hosts: { bastion: BASTION },
        swarm: { images: IMAGES },
        registries: site.REGISTRIES,
      });
      other.write("site.crt", read("site.crt"));
      await other.succeed("up");
      await lab.on("bastion", `docker image inspect ${IMAGES.join(" ")}`);
      await assert.rejects(lab.on("bastion", `docker pull ${IMAGES[1]}`), /no basic auth credentials/);
    });
  });
});
