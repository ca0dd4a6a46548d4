// Kubernetes objects for the tests' manifests. The lab's image is a web server that answers with its pod's name.
const yaml = require("js-yaml");

const IMAGE = "registry.lab/k8s/music:v3";

function workload(kind, name, podSpec = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: IMAGE }], ...podSpec } };
  return { apiVersion: "apps/v1", kind, metadata: { name }, spec: { selector: { matchLabels: labels }, template } };
}

const daemonSet = (name, podSpec) => workload("DaemonSet", name, podSpec);

const service = (name, app) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: { app }, ports: [{ port: 80 }] },
});

const budget = ({ metadata, spec }, limit) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata,
  spec: { ...limit, selector: spec.selector },
});

const core = (kind, name, namespace, more) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...more,
});

/** A volume on one node's disk and the claim that binds it. Deleting the claim deletes the volume. */
function storage(namespace, node, accessModes = ["ReadWriteOnce"]) {
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }];
  const volume = {
    accessModes: ["ReadWriteOnce", "ReadWriteMany"],
    capacity: { storage: "1Mi" },
    hostPath: { path: `/tmp/${namespace}` },
    persistentVolumeReclaimPolicy: "Delete",
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
  const claim = { accessModes, resources: { requests: { storage: "1Mi" } } };
  return [
    core("PersistentVolume", "disk", undefined, { spec: volume }),
    core("PersistentVolumeClaim", "data", namespace, { spec: claim }),
  ];
}

const manifest = (...objects) => objects.map((object) => yaml.dump(object, { noRefs: true })).join("---\n");

const ON_CONTROL_PLANES = {
  tolerations: [{ key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect: "NoSchedule" }],
};

const ON_MASTERS = { tolerations: [{ key: "node-role.kubernetes.io/master", operator: "Exists" }] };

module.exports = {
  budget,
  core,
  daemonSet,
  IMAGE,
  manifest,
  ON_CONTROL_PLANES,
  ON_MASTERS,
  service,
  storage,
  workload,
};
