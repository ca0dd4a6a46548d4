// A KubeKey file of 3 control planes and 57 workers, in which the addresses of the last two begin those of others.
const path = require("node:path");
const yaml = require("js-yaml");

/** The file that lost two nodes. It is not part of this repository. */
const EXAMPLE = path.join(__dirname, "../../../shared/examples/kubekey-60-hosts.yaml");
const LOST = ["ick-n40", "ick-n57"];

function likeTheExample() {
  const named = (prefix, count) => Array.from({ length: count }, (_, i) => prefix + String(i + 1).padStart(2, "0"));
  const [master, worker] = [named("ick-m", 3), named("ick-n", 57)];
  const hosts = [...master, ...worker].map((name, i) => ({
    name,
    address: `198.51.100.${LOST.includes(name) ? 6 + LOST.indexOf(name) : 79 - i}`,
    privateKeyPath: "~/.ssh/id_rsa",
  }));
  const roleGroups = { etcd: master, master, worker };
  const spec = { hosts, roleGroups, kubernetes: { version: "v1.18.6" }, network: { plugin: "calico" } };
  return yaml.dump(
    { apiVersion: "kubekey.kubesphere.io/v1alpha1", kind: "Cluster", spec },
    { flowLevel: 3, noRefs: true, lineWidth: -1 },
  );
}

module.exports = { EXAMPLE, likeTheExample, LOST };
