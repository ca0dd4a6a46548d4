/** What the steps on a Swarm's hosts have in common. */
import * as pulumi from "@pulumi/pulumi";
import type { HostSpec, Spec } from "../../config/spec";
import type { ContainerPlan } from "../../plan/swarm/containers";
import type { EtcdPlan, Plan } from "../../plan/swarm/types";
import type { Optional } from "../../ssh/script";
import type { Layout } from "../../survey/swarm/layout";
import { type Context, Step, type StepArgs } from "../runtime/step";

export type SwarmRun = Context & { readonly layout: Layout; readonly plan: Plan };

export interface RoleArgs {
  readonly host: HostSpec;
  readonly layout: Layout;
  readonly clusterId: string;
  readonly needed: boolean;
  /** Whether the next host waits for this one, so that a failure here must stop the run. */
  readonly oneAtATime?: boolean;
  /** The command itself depends on these, so that the state records the order. */
  readonly after: readonly pulumi.Resource[];
}

/** Long enough to wait for the host's lock, and then for a slow download. */
export const DEADLINE = 1500;

/** A component with one step on one host. */
export abstract class HostRole extends pulumi.ComponentResource {
  readonly step: Step;

  protected constructor(
    [type, verb]: [string, string],
    name: string,
    { host, needed, after }: RoleArgs,
    script: StepArgs["script"],
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super(`muster:swarm:${type}`, name, {}, opts);
    this.step = new Step(
      name,
      { host, needed, title: [verb, host.name], script },
      { parent: this, dependsOn: [...after] },
    );
    this.registerOutputs();
  }
}

/** LOGINS is the text of a config.json for Docker's client. */
export type PullInputs = { BUNDLED: boolean; LOGINS: Optional };
export type ContainerInputs = PullInputs &
  Record<"CLUSTER_ID" | "CONTAINER" | "IMAGE", string> &
  Record<"OPTIONS" | "COMMAND", readonly string[]>;

export function containerValues(
  { clusterId, layout }: RoleArgs,
  { name, image, options, command }: ContainerPlan,
): ContainerInputs {
  return {
    ...pullValues(layout.spec),
    CLUSTER_ID: clusterId,
    CONTAINER: name,
    IMAGE: image,
    OPTIONS: options,
    COMMAND: command,
  };
}

/** ETCD has the addresses at which etcd may answer, and the other two the peer URLs of listed and removed members. */
export type MemberInputs = Record<"ETCD" | "PEERS" | "LEAVING", readonly string[]>;

export function memberValues(layout: Layout, { addresses, removed }: EtcdPlan): MemberInputs {
  const LEAVING = removed.map(({ peerUrl }) => peerUrl);
  return { ETCD: addresses, PEERS: layout.etcd.map((host) => layout.peerUrl(host)), LEAVING };
}

export function pullValues({ registries, bundle }: Spec): PullInputs {
  const auths = Object.entries(registries).flatMap(([name, { username, password = "" }]) => {
    const auth = Buffer.from(`${username}:${password}`).toString("base64");
    return username === undefined ? [] : [[name === "docker.io" ? "https://index.docker.io/v1/" : name, { auth }]];
  });
  return {
    BUNDLED: bundle !== undefined,
    LOGINS: auths.length > 0 && JSON.stringify({ auths: Object.fromEntries(auths) }),
  };
}

/** A host that is only a node reports its failure, so that the others go on. The roll call then fails the run. */
export function reportsOnly({ host, layout, oneAtATime }: RoleArgs): boolean {
  return !oneAtATime && !layout.core.includes(host);
}
