import { randomUUID } from "node:crypto";
import type { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { allProblems, MusterError } from "../config/errors";
import type { Credentials } from "../config/named-files";
import type { Role } from "../config/schema";
import { nodesOf } from "../config/spec";
import { formatPath } from "../config/text/tree";
import type { Identity } from "../plan/membership/types";
import { isAgentStale } from "../ssh/agent";
import type { Runner } from "../ssh/run";
import type { Facts, Script, Target } from "../ssh/script";
import { type ClusterArgs, type Inputs, sourcesOf, specFrom, unknownOutput } from "./inputs";
import { planKubernetes } from "./kubernetes";
import { checkApiReach } from "./kubernetes/manifests/api-reach";
import { knownManifests } from "./kubernetes/manifests/listed";
import { newProvider } from "./kubernetes/manifests/objects";
import { HostKeys } from "./runtime/host-keys";
import { warn } from "./runtime/log";
import { guardMassRemoval } from "./runtime/removal/mass-removal";
import { stash } from "./runtime/stash";
import { Timing } from "./runtime/timing";
import { planSwarm } from "./swarm";

/** Any value may be an output of another resource. */
export type ClusterInputs = Inputs<ClusterArgs>;

export interface ClusterOptions extends pulumi.ComponentResourceOptions {
  /** Runs the survey's scripts in place of SSH. For unit tests of a program: see `blankHosts`. */
  readonly surveyWith?: (host: Target, script: Script) => Promise<Facts>;
}

export interface ClusterNode {
  readonly name: string;
  readonly address: string;
  readonly internalAddress: string;
  readonly roles: readonly Role[];
}

type Outputs = Pick<Cluster, "kubeconfig" | "nodes" | "swarmEndpoint" | "swarmCredentials">;

/** All that a host list asks for. It surveys the live hosts first, so its children are declared asynchronously. */
export class Cluster extends pulumi.ComponentResource {
  /** An administrator's kubeconfig. Secret. Undefined if the list has no Kubernetes node. */
  readonly kubeconfig: pulumi.Output<string | undefined>;
  /** The Kubernetes nodes, sorted by name. */
  readonly nodes: pulumi.Output<ClusterNode[]>;
  /** A Swarm manager's address, for DOCKER_HOST. Undefined if the list has no Swarm. */
  readonly swarmEndpoint: pulumi.Output<string | undefined>;
  /** The CA, certificate and key for a client of the Swarm. Secret. Undefined unless the Swarm has TLS. */
  readonly swarmCredentials: pulumi.Output<Credentials | undefined>;
  /** Those of the above that this list has. A stack that exports an undefined one gets a warning in every run. */
  readonly outputs: Promise<Partial<Outputs>>;
  private readonly declareProvider: () => Provider;
  private ownProvider?: Provider;
  /** The cluster's ID, as an output that waits for the last step. `build` sets it. */
  private readyId: pulumi.Input<string> = "";

  constructor(name: string, args: ClusterInputs, opts: ClusterOptions = {}) {
    // So that a destroy resets the hosts before it deletes the resources that gave their addresses.
    const afterSources = { dependsOn: sourcesOf(args) };
    super("muster:index:Cluster", name, {}, pulumi.mergeOptions(opts as pulumi.ComponentResourceOptions, afterSources));
    const built = this.build(name, args, opts.surveyWith as Runner | undefined).catch((error: unknown) => {
      throw error instanceof MusterError ? new pulumi.ResourceError(error.message, this, /* hideStack */ true) : error;
    });
    const output = <Key extends keyof Outputs>(key: Key): Outputs[Key] =>
      pulumi.output(built.then((outputs) => outputs[key])) as Outputs[Key];
    this.outputs = built;
    this.kubeconfig = output("kubeconfig");
    this.nodes = output("nodes");
    this.swarmEndpoint = output("swarmEndpoint");
    this.swarmCredentials = output("swarmCredentials");
    this.declareProvider = () => {
      const id = pulumi.output(built.then(() => this.readyId));
      // With an empty kubeconfig, the provider would fall back to the operator's own cluster.
      const kubeconfig = pulumi.all([this.kubeconfig, id]).apply(([text]) => {
        if (text) return text;
        throw new pulumi.ResourceError("has no provider, since its list has no Kubernetes node.", this, true);
      });
      return newProvider(`${name}-provider`, kubeconfig, id, { parent: this });
    };
    this.registerOutputs();
  }

  /** For resources of your own. They are created once every node is Ready, and deleted before any is reset. */
  get provider(): Provider {
    return (this.ownProvider ??= this.declareProvider());
  }

  private async build(name: string, args: ClusterInputs, surveyWith?: Runner): Promise<Partial<Outputs>> {
    const given = await specFrom(args);
    const freshId = randomUUID();
    if (given.unknown) {
      this.readyId = (await this.identify(name, freshId)).id;
      return this.unplanned(formatPath(given.unknown) || "the list");
    }
    const { spec } = given;
    const timing = new Timing();
    timing.note("start");
    const manifests = await knownManifests(spec);
    timing.note("reading manifests");
    for (const warning of spec.warnings) warn(warning, this);
    if (!surveyWith && (await isAgentStale()))
      warn("SSH_AUTH_SOCK names an agent that has ended, so this run logs in without one.", this);
    const identity = await this.identify(name, freshId, spec.protect);
    const nodes = nodesOf(spec).map(({ name, address, internalAddress, roles }) => ({
      name,
      address,
      internalAddress,
      roles,
    }));
    const hasSwarm = spec.hosts.some(({ roles }) => roles.some((role) => role.startsWith("swarm-")));
    const keys = new HostKeys(name, spec.hosts, this);
    const runId = randomUUID().slice(0, 8);
    const sendWith = surveyWith || pulumi.runtime.isDryRun() ? undefined : keys.run;
    const context = { name, parent: this, spec, identity, runId, timing, run: surveyWith ?? keys.run, sendWith };
    const hasNodes = nodes.length > 0;
    await allProblems([
      guardMassRemoval(context, "Kubernetes", hasNodes),
      guardMassRemoval(context, "Swarm", hasSwarm),
    ]);

    // Both are planned before either declares a command, so that a refusal changes nothing.
    const [planned, declareSwarm] = await allProblems([
      hasNodes ? planKubernetes(context, manifests, identity.id === freshId) : undefined,
      hasSwarm ? planSwarm(context) : undefined,
    ]).catch((error: unknown) => {
      keys.refuseChanged(error);
      throw error;
    });
    keys.refuseChanged();
    const warning = !surveyWith && planned?.needsApi && (await checkApiReach(spec));
    if (warning) warn(warning, this);
    // Only after the refusals, since this stores an empty pin, for good, for each host that was not contacted.
    const pinned = surveyWith ? spec : { ...spec, hosts: await keys.withKeys(spec.hosts) };
    timing.note("survey");
    const [kubernetes, swarm] = await Promise.all([planned?.declare(pinned), declareSwarm?.(pinned)]);
    if (!surveyWith) void timing.report(this);
    this.readyId = kubernetes?.done.apply(() => identity.id) ?? identity.id;
    const listed = spec.hosts.some(({ pending }) => pending) ? unknownOutput() : pulumi.output(nodes);
    return {
      ...(kubernetes && { kubeconfig: kubernetes.kubeconfig }),
      nodes: kubernetes?.done.apply(() => listed) ?? listed,
      ...swarm,
    };
  }

  private unplanned(what: string): Outputs {
    if (!pulumi.runtime.isDryRun())
      throw new MusterError(`${what}: is not known in this run. Run pulumi up with no --target.`);
    const effect =
      "so this preview leaves the cluster out, and shows any resource that it has as deleted. pulumi up plans it";
    warn(`${what}: is not known yet, ${effect}.`, this);
    const unknown = unknownOutput();
    return { kubeconfig: unknown, nodes: unknown, swarmEndpoint: unknown, swarmCredentials: unknown };
  }

  private async identify(name: string, freshId: string, protect?: boolean): Promise<Identity> {
    const id = await stash(`${name}-id`, freshId, {
      parent: this,
      ignoreChanges: ["input"],
      protect,
      irreplaceable: true,
    });
    return { id, project: pulumi.getProject(), stack: pulumi.getStack() };
  }
}
