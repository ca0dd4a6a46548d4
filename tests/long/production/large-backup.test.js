// Backups of an etcd of 2 GB. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { CHECKOUT, MINUTE, useLab } = require("../../support/lab");
const { ETCDCTL, TLS } = require("../../support/lab/production");
const { newAgeKey, startSeaweed } = require("../../support/lab/services");
const { Project } = require("../../support/project");
const { controlPlane } = require("../../support/world");

const hosts = { cp: controlPlane(11) };
const [VALUES, MOST_MIB] = [2000, 300];
/** Until the file `done` exists, it notes the sum of the memory of the programs that take a backup, in MiB. */
const WATCH = `for _ in $(seq 6000); do [ ! -e done ] || break; sleep 0.2
  ps -o rss= -C bash,etcdctl,crictl,kubectl,tar,gzip,age,rclone | awk '{ sum += $1 } END { print int(sum / 1024) }'; done | sort -n | tail -1`;

describe("backups of a large etcd", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-large-backup");
  const project = new Project(lab);
  const inProject = (name) => path.join(project.folder, name);
  let bucket;

  /** The most memory that the command's process had, in MiB. */
  async function peakOf(...words) {
    project.write("peak.js", 'process.on("exit", () => console.log(`\\n${process.resourceUsage().maxRSS >> 10}`));');
    const output = await project.exec("node", "--require", "./peak.js", path.join(CHECKOUT, "cli/muster.js"), ...words);
    return Number(output.split("\n").at(-1));
  }

  function assertSmall(what, mib) {
    console.log(`      ${what}: ${mib} MiB`);
    assert.ok(mib > 10 && mib < MOST_MIB);
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts });
    bucket = await startSeaweed(project, inProject("bucket"), "backups");
    const backups = { schedule: "0 0 1 1 *", keep: 1, recipient: newAgeKey(inProject("age.key")), s3: bucket.s3 };
    const etcd = { local: { extraArgs: { "quota-backend-bytes": "4000000000" } } };
    project.write("hosts.yaml", { hosts, backups, kubernetes: { kubeadm: { cluster: { etcd } } } });
    await project.init();
    await project.succeed("up");
    // Random, so that gzip does not make it small.
    const fill = `value=$(head -c 1000000 /dev/urandom | base64 -w0)
      for i in $(seq 1000 ${999 + VALUES}); do printf '{"key": "ZmlsbC8v%s", "value": "%s"}' "$i" "$value" |
        curl -sSf --retry 5 ${TLS} --data-binary @- https://127.0.0.1:2379/v3/kv/put >/dev/null; done`;
    await lab.on("cp", "bash -e", fill);
  });
  after(() => project.remove());

  it("goes to the bucket in little memory", async () => {
    const peak = lab.on("cp", "sh", WATCH);
    await lab.on("cp", "systemctl start muster-backup; status=$?; touch done; exit $status");
    assertSmall("on the control plane", Number(await peak));
    assert.ok(Number(/<Size>(\d+)/.exec(await bucket.request(""))[1]) > 2e9);
    assert.equal(await lab.on("cp", "ls -A /var/lib/muster-backup"), "");
  });

  it("comes to this machine in little memory", async () => {
    assertSmall("muster backup", await peakOf("backup", "-o", "large"));
    assert.ok(fs.statSync(inProject("large")).size > 2e9);
  });

  it("is restored whole", async () => {
    await lab.run(["wipe", "cp"]);
    console.log(`      muster restore: ${await peakOf("restore", "large", "--identity", "age.key")} MiB`);
    const { count } = JSON.parse(await lab.on("cp", `${ETCDCTL} get --prefix fill// --limit 1 --keys-only -w json`));
    assert.equal(count, VALUES);
  });
});
