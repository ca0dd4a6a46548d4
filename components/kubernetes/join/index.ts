import * as pulumi from "@pulumi/pulumi";
import pLimit, { type Limit } from "p-limit";
import { isControlPlane } from "../../../config/spec";
import { API_PORT, clusterEndpoint, proxyBackends } from "../../../plan/kubernetes/endpoint";
import type { Plan, Wanted } from "../../../plan/kubernetes/types";
import { DISCOVERY_PATH, discoveryFile, joinConfig, type JoinCredentials } from "../../../plan/render/kubeadm";
import { declareScript, type Script } from "../../../ssh/script";
import { Step } from "../../runtime/step";
import type { Host } from "../prepare";
import type { Run } from "../run";
import { type KubeadmInputs, kubeadmValues } from "../values";

export interface NodeArgs {
  readonly wanted: Wanted & Pick<Run, "sendWith"> & { readonly plan?: Plan };
  readonly host: Host;
  readonly credentials: JoinCredentials;
  /** The cluster's admin.conf. Only its CA goes to the host. */
  readonly adminConf: pulumi.Input<string>;
  readonly after: readonly pulumi.Resource[];
  readonly pace?: Limit;
}

/** Joins a prepared host, with its taints. */
export abstract class Node extends pulumi.ComponentResource {
  readonly hostName: string;
  readonly joined: Step;
  /** Why a worker could not be prepared or joined in this run. */
  readonly failure: pulumi.Output<string | undefined>;

  protected constructor(type: string, name: string, args: NodeArgs, opts?: pulumi.ComponentResourceOptions) {
    super(type, name, {}, opts);
    const { wanted, host, adminConf, after, pace } = args;
    const { node } = host;
    this.joined = new Step(
      `${name}-join`,
      {
        host: node.host,
        title: ["join", node.host.name, wanted.spec.kubernetes.version],
        needed: node.action === "join",
        pace,
        sendWith: wanted.sendWith,
        script: () =>
          pulumi
            .all([host.failure, adminConf])
            .apply(([failure, conf]) => (failure ? undefined : scriptFor(args, conf))),
      },
      { parent: this, dependsOn: [host.prepared, ...after] },
    );
    this.hostName = node.host.name;
    this.failure = pulumi
      .all([host.failure, this.joined.failure])
      .apply(([preparing, joining]) => preparing ?? joining);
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

const joinScript = declareScript<
  KubeadmInputs & { REPORT_ONLY: boolean; API_SERVERS: string[] } & Record<
      "ENDPOINT" | "DISCOVERY" | "DISCOVERY_PATH",
      string
    >
>(__dirname, "join.sh", 1800);

function scriptFor({ wanted, host: { node }, credentials }: NodeArgs, adminConf: string): Script {
  const { spec } = wanted;
  const servers = proxyBackends(spec).map((address) => `${address}:${API_PORT}`);
  return joinScript({
    ...kubeadmValues(wanted, node, joinConfig(spec, node.host, credentials, node.facts)),
    REPORT_ONLY: !isControlPlane(node.host),
    ENDPOINT: clusterEndpoint(spec),
    API_SERVERS: servers.length > 0 ? servers : [clusterEndpoint(spec)],
    DISCOVERY: discoveryFile(spec, adminConf),
    DISCOVERY_PATH,
  });
}

/** Each join has the API server sign a certificate and start the node's pods. */
const JOINING_AT_ONCE = 8;

/**
 * Control planes join one at a time. The workers wait for the first two, since etcd's quorum may pause while its second
 * member starts. `hosts` has the control planes first.
 */
export function declareJoins(
  run: Run,
  hosts: readonly Host[],
  args: Pick<NodeArgs, "credentials" | "adminConf" | "after">,
): Node[] {
  const { name, parent } = run;
  const pace = pLimit(JOINING_AT_ONCE);
  const controlPlanes: Step[] = [];
  return hosts.map((host) => {
    const after = (steps: Step[]): NodeArgs => ({
      ...args,
      wanted: run,
      host,
      after: [...args.after, ...steps.slice(-1)],
    });
    const resource = `${name}-${host.node.host.name}`;
    // Only workers are limited. They wait for control planes, which would never get a slot if workers held them all.
    if (!isControlPlane(host.node.host))
      return new Worker(resource, { ...after(controlPlanes.slice(0, 2)), pace }, { parent });
    const node = new ControlPlane(resource, after(controlPlanes), { parent });
    controlPlanes.push(node.joined);
    return node;
  });
}
