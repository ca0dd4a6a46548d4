// Questions that the stories of the production settings share.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const PKI = "/etc/kubernetes/pki/etcd";
const TLS = `--cacert ${PKI}/ca.crt --cert ${PKI}/peer.crt --key ${PKI}/peer.key`;
const ETCDCTL = `crictl exec $(crictl ps -q --name '^etcd$') etcdctl ${TLS}`;

/** How etcd holds the Secrets, each way once: the ID of a key, or "plain". */
async function storedAs(lab, host) {
  const { kvs } = JSON.parse(await lab.on(host, `${ETCDCTL} get --prefix /registry/secrets/ -w json`));
  const wayOf = ({ value }) => /^k8s:enc:secretbox:v1:([^:]+):/.exec(Buffer.from(value, "base64"))?.[1] ?? "plain";
  return [...new Set(kvs.map(wayOf))].sort();
}

/** `muster status --json`, whatever its exit code. */
async function statusOf(project, ...flags) {
  const command = ["lab", "exec", "--", "muster", "status", "--json", ...flags];
  return JSON.parse((await project.lab.muster(command, { cwd: project.folder })).stdout);
}

async function assertMatches(project, ...flags) {
  const status = await statusOf(project, ...flags);
  assert.equal(status.ok, true, JSON.stringify(status));
  return status;
}

/** kube-bench, and its folder of checks as kube-bench-cfg. */
const BENCH = path.join(process.env.MUSTER_LAB_TOOLS ?? "/nonexistent", "kube-bench");
const hasKubeBench = fs.existsSync(BENCH) && fs.existsSync(`${BENCH}-cfg`);

/** The numbers of the CIS 1.12 checks that pass on a host, and of those that fail. */
async function kubeBench(lab, host, targets) {
  const tools = execFileSync("tar", ["-chC", path.dirname(BENCH), "kube-bench", "kube-bench-cfg"], {
    maxBuffer: Infinity,
  });
  const run = `./kube-bench run -D kube-bench-cfg --benchmark cis-1.12 --targets ${targets} --json`;
  const { Controls } = JSON.parse(await lab.on(host, `tar -x && ${run}`, tools));
  const results = Controls.flatMap(({ tests }) => tests).flatMap((group) => group.results);
  const withStatus = (wanted) => results.filter(({ status }) => status === wanted).map((each) => each.test_number);
  return { passed: withStatus("PASS"), failed: withStatus("FAIL") };
}

module.exports = { assertMatches, ETCDCTL, hasKubeBench, kubeBench, statusOf, storedAs, TLS };
