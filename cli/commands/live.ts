/** What the commands that probe a live cluster share. */
import { spawnSync } from "node:child_process";
import { MusterError } from "../../config/errors";
import { loadSpec, readHostList } from "../../config/load";
import type { KubernetesObject } from "../../config/objects";
import { rememberPossibleSecret } from "../../config/secrets";
import { describeHost, type HostSpec, isControlPlane, type Login, nodesOf, type Spec } from "../../config/spec";
import { stackSettings } from "../../config/stack";
import { leaves } from "../../config/text/tree";
import type { Hop } from "../../ssh/host-key";
import { pinName } from "../../ssh/pin-name";
import { run } from "../../ssh/run";
import { survey, type Survey } from "../../survey/kubernetes";
import type { LiveCluster } from "../../survey/kubernetes/live-cluster";
import { Survey as SwarmSurvey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";

export const LIST_ARGUMENT = ["[file]", "a host list; without one, the selected Pulumi stack's"] as const;

/** What `pulumi` prints as JSON for the selected stack. */
function askPulumi(...args: string[]): unknown {
  const { status, stdout, stderr, error } = spawnSync("pulumi", [...args, "--show-secrets", "--non-interactive"], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (status === 0) return JSON.parse(stdout);
  throw new MusterError(
    `cannot read the selected stack: ${error?.message ?? stderr.trim()}\nSelect a stack, or name a host list.`,
  );
}

export function specOf(file: string | undefined): Spec {
  if (file !== undefined) return readHostList(file);
  const config = Object.entries(askPulumi("config", "--json") as Record<string, { value?: string; secret?: boolean }>);
  const settings = stackSettings(Object.fromEntries(config.map(([key, { value }]) => [key, value])));
  const secret = config.filter(([, each]) => each.secret).map(([key]) => key);
  for (const [[key], leaf] of leaves(settings))
    if (secret.includes(`muster:${String(key)}`)) rememberPossibleSecret(leaf);
  return withPinnedKeys(loadSpec({ source: "stack config", settings }));
}

/** Hosts must show the keys that the stack has pinned, as they must in `pulumi up`. */
function withPinnedKeys(spec: Spec): Spec {
  type Resource = { urn: string; type: string; outputs?: { output?: unknown } };
  const { resources = [] } = (askPulumi("stack", "export") as { deployment: { resources?: Resource[] } }).deployment;
  const nameOf = ({ urn }: Resource): string => urn.slice(urn.lastIndexOf("::") + 2);
  const [prefix = ""] = resources.filter(({ type }) => type === "muster:index:Cluster").map(nameOf);
  const stashes = new Map(resources.map((resource) => [nameOf(resource), resource.outputs?.output]));
  const hosts = spec.hosts.map((host) => {
    const pinned = <Hopped extends Login>(login: Hopped, hop: Hop): Hopped => ({
      ...login,
      hostKey: login.hostKey ?? ((stashes.get(pinName(prefix, host, hop)) as string) || undefined),
    });
    const { bastion } = host.ssh;
    return { ...host, ssh: { ...pinned(host.ssh, "host"), bastion: bastion && pinned(bastion, "bastion") } };
  });
  return { ...spec, hosts };
}

/** Undefined if the list has no Swarm. */
export async function probeSwarm(spec: Spec, which: "hosts" | "core"): Promise<SwarmSurvey | undefined> {
  const layout = new Layout(spec);
  return layout.hosts.length > 0 ? new SwarmSurvey(layout).probe(layout[which], run) : undefined;
}

/** Logs in to no worker. */
export function askControlPlanes(
  spec: Spec,
  objects: readonly KubernetesObject[] = [],
  etcdHosts: readonly HostSpec[] = [],
  besideARun = false,
): Promise<Survey> {
  const nodes = nodesOf(spec).filter(isControlPlane);
  if (nodes.length === 0)
    throw new MusterError("the list has no Kubernetes control plane. For a Swarm, use muster doctor.");
  return survey({ nodes, etcdHosts, objects, besideARun, needsProbe: () => false, run });
}

export async function findCluster(
  spec: Spec,
  objects?: readonly KubernetesObject[],
  besideARun = false,
): Promise<Survey & { cluster: LiveCluster; primary: HostSpec }> {
  const seen = await askControlPlanes(spec, objects, [], besideARun);
  const { cluster, probes } = seen;
  const primary = spec.hosts.find(({ name }) => name === cluster?.primary);
  if (cluster && primary) return { ...seen, cluster, primary };
  throw new MusterError(
    spec.hosts.filter(isControlPlane).map((host) => {
      const { fault, facts, expiry } = probes.get(host.name) ?? {};
      if (expiry?.controlPlane)
        return `${describeHost(host)}: its certificates have expired. Run pulumi up to renew them.`;
      const cause = facts?.apiFault
        ? `its API server does not answer (${facts.apiFault})`
        : "has no cluster. Run pulumi up";
      return fault ?? `${describeHost(host)}: ${cause}.`;
    }),
  );
}
