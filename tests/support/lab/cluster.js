// Questions to a live cluster, asked with the kubeconfig that its stack exports.
const assert = require("node:assert/strict");
const { eventually } = require("./index");

const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

class LiveCluster {
  constructor(project) {
    this.project = project;
  }

  async connect() {
    this.project.write("kubeconfig", (await this.project.outputs()).kubeconfig);
  }

  kubectl(...args) {
    return this.project.exec("kubectl", "--kubeconfig", "kubeconfig", "--request-timeout", "20s", ...args);
  }

  async list(...args) {
    return JSON.parse(await this.kubectl("get", ...args, "-o", "json")).items;
  }

  /** The address of each Ready node, by name. */
  async readyNodes() {
    const addressOf = ({ status }) => status.addresses.find(({ type }) => type === "InternalIP").address;
    return Object.fromEntries(
      (await this.list("nodes")).filter(isReady).map((node) => [node.metadata.name, addressOf(node)]),
    );
  }

  async nodeNames() {
    return (await this.list("nodes")).map(({ metadata }) => metadata.name);
  }

  /** The Ready pods with this label, by node. */
  async readyPods(selector) {
    const pods = (await this.list("pods", "-l", selector)).filter(isReady);
    return Object.fromEntries(pods.map((pod) => [pod.spec.nodeName, pod]));
  }

  async nodesRunning(selector) {
    return Object.keys(await this.readyPods(selector)).sort();
  }

  /** The running containers of every pod on these nodes. Any restart changes it. */
  async containersOn(nodes) {
    const pods = (await this.list("pods", "-A")).filter(({ spec }) => nodes.includes(spec.nodeName));
    return pods.flatMap(({ metadata, status }) =>
      status.containerStatuses.map((each) => `${metadata.name} ${each.containerID}`),
    );
  }

  /** Checks that a pod on one node gets the page of a pod on another, and a Service's by its DNS name. */
  async assertPodsTalk(selector, from, to, service) {
    await eventually(async () => {
      const pods = await this.readyPods(selector);
      const fetch = (host) =>
        this.kubectl("exec", pods[from].metadata.name, "--", "timeout", "5", "wget", "-qO-", `http://${host}/`);
      assert.equal(await fetch(pods[to].status.podIP), pods[to].metadata.name);
      const backends = await this.kubectl(
        "get",
        "endpointslices",
        "-l",
        `kubernetes.io/service-name=${service}`,
        "-o",
        "jsonpath={..targetRef.name}",
      );
      assert.ok(backends.split(" ").includes(await fetch(`${service}.default.svc.cluster.local`)));
    });
  }
}

module.exports = { LiveCluster };
