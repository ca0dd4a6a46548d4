import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { Limit } from "p-limit";
import { isControlPlane } from "../../../config/spec";
import { API_PORT, clusterEndpoint, proxyBackends } from "../../../plan/kubernetes/endpoint";
import { DISCOVERY_PATH, discoveryFile, type JoinCredentials, joinConfig } from "../../../plan/render/kubeadm";
import type { Wanted } from "../../../plan/kubernetes/types";
import type { Script } from "../../../ssh/script";
import type { Host } from "../prepare";
import { Step } from "../../runtime/step";
import { kubeadmValues, markValues } from "../values";

export interface NodeArgs {
  readonly wanted: Wanted;
  readonly host: Host;
  readonly credentials: JoinCredentials;
  /** The cluster's admin.conf. Only its CA goes to the host. */
  readonly adminConf: pulumi.Input<string>;
  /** The commands that must be done before this host joins. */
  readonly after: readonly pulumi.Resource[];
  /** Shared by the workers of which only so many may join together. */
  readonly pace?: Limit;
}

/** Joins a prepared host under its listed name and address, with its taints. */
export abstract class Node extends pulumi.ComponentResource {
  readonly hostName: string;
  /** The command that later steps depend on. */
  readonly joined: Step;
  /** Why a worker could not be prepared or joined in this run. */
  readonly failure: pulumi.Output<string | undefined>;

  protected constructor(type: string, name: string, args: NodeArgs, opts?: pulumi.ComponentResourceOptions) {
    super(type, name, {}, opts);
    const { wanted, host, adminConf, after, pace } = args;
    const { node } = host;
    const step = new Step(
      `${name}-join`,
      {
        host: node.host,
        title: ["join", node.host.name, wanted.spec.kubernetes.version],
        needed: node.action === "join",
        pace,
        script: () =>
          pulumi
            .all([host.failure, adminConf])
            .apply(([failure, conf]) => (failure ? undefined : joinScript(args, conf))),
      },
      { parent: this, dependsOn: [host.prepared, ...after] },
    );
    this.hostName = node.host.name;
    this.joined = step;
    this.failure = pulumi.all([host.failure, step.failure]).apply(([preparing, joining]) => preparing ?? joining);
    this.registerOutputs();
  }
}

/** A control plane with its etcd member if etcd is stacked. If it fails, the run stops. */
export class ControlPlane extends Node {
  constructor(name: string, args: NodeArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:ControlPlane", name, args, opts);
  }
}

/** A worker. If it fails, the others go on and the roll call fails the run. */
export class Worker extends Node {
  constructor(name: string, args: NodeArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:Worker", name, args, opts);
  }
}

function joinScript({ wanted, host: { node }, credentials }: NodeArgs, adminConf: string): Script {
  const { spec, identity } = wanted;
  const { host } = node;
  const servers = proxyBackends(spec).map((address) => `${address}:${API_PORT}`);
  return {
    file: join(__dirname, "join.sh"),
    deadline: 1800,
    values: {
      ...markValues(identity, host),
      REPORT_ONLY: !isControlPlane(host),
      ENDPOINT: clusterEndpoint(spec),
      API_SERVERS: servers.join(" or ") || clusterEndpoint(spec),
      DISCOVERY: discoveryFile(spec, adminConf),
      DISCOVERY_PATH,
      ...kubeadmValues(wanted, node),
      KUBEADM_CONFIG: joinConfig(spec, host, credentials, node.facts),
    },
  };
}
