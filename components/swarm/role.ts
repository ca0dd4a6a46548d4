/** What the components that each run one container have in common. */
import { join } from "node:path";
import type * as pulumi from "@pulumi/pulumi";
import type { HostSpec, Spec } from "../../config/spec";
import type { ContainerPlan } from "../../plan/swarm/containers";
import type { Script, Values } from "../../ssh/script";
import type { Layout } from "../../survey/swarm/layout";

export interface RoleArgs {
  readonly host: HostSpec;
  /** The whole Swarm, from which every address follows. */
  readonly layout: Layout;
  readonly clusterId: string;
  /** Whether the plan wants the host worked on. Otherwise nobody logs in to it. */
  readonly needed: boolean;
  /** Whether the next host waits for this one, so that a failure here must stop the run. */
  readonly oneAtATime?: boolean;
  /** What must be done first. The command itself depends on them, so that the state records the order. */
  readonly after: readonly pulumi.Resource[];
}

/** Long enough to wait for the host's lock, and then for a slow download. */
export const DEADLINE = 1500;

export function containerScript(file: string, args: RoleArgs, container: ContainerPlan, values: Values): Script {
  return {
    file: join(__dirname, file),
    deadline: DEADLINE,
    values: {
      CLUSTER_ID: args.clusterId,
      CONTAINER: container.name,
      IMAGE: container.image,
      OPTIONS: container.options,
      COMMAND: container.command,
      BUNDLED: args.layout.spec.bundle !== undefined,
      LOGINS: registryLogins(args.layout.spec),
      ...values,
    },
  };
}

/** The text of a config.json for Docker's client, if any registry has a login. */
export function registryLogins({ registries }: Spec): string | undefined {
  const auths = Object.entries(registries).flatMap(([name, { username, password = "" }]) => {
    const auth = Buffer.from(`${username}:${password}`).toString("base64");
    return username === undefined ? [] : [[name === "docker.io" ? "https://index.docker.io/v1/" : name, { auth }]];
  });
  return auths.length > 0 ? JSON.stringify({ auths: Object.fromEntries(auths) }) : undefined;
}

/** A host that is only a node reports its failure, so that the others go on. The roll call then fails the run. */
export function reportsOnly({ host, layout, oneAtATime }: RoleArgs): boolean {
  return !oneAtATime && !layout.core.includes(host);
}
