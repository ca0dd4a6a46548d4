/** What `muster check --hosts` adds: the survey and the plan of a preview, with no stack. */
import { allProblems } from "../../config/errors";
import { readManifests } from "../../config/manifests";
import { etcdHostsOf, isControlPlane, namedVersion, nodesOf, type Spec } from "../../config/spec";
import { supportWarnings } from "../../config/releases/versions";
import { plan } from "../../plan/kubernetes";
import { plan as planSwarm } from "../../plan/swarm";
import type { Identity } from "../../plan/kubernetes/types";
import { run } from "../../ssh/run";
import { survey } from "../../survey/kubernetes";
import { Survey as SwarmSurvey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";

type Owner = Partial<Record<"cluster" | "project" | "stack", string>>;

/** With no state to ask, the list is taken to belong to the stack that marked its first control plane or manager. */
function identityOf(marks: readonly (Owner | undefined)[]): Identity {
  const { cluster = "", project = "", stack = "" } = marks.find(Boolean) ?? {};
  return { id: cluster, project, stack };
}

async function checkKubernetes(spec: Spec): Promise<readonly string[]> {
  const nodes = nodesOf(spec);
  if (nodes.length === 0) return [];
  const manifests = readManifests(spec);
  const seen = await survey({
    nodes,
    etcdHosts: etcdHostsOf(spec),
    objects: manifests.objects,
    findDeclared: manifests.empty.length > 0,
    version: namedVersion(spec),
    needsProbe: () => true,
    run,
  });
  const identity = identityOf(nodes.filter(isControlPlane).map(({ name }) => seen.probes.get(name)?.facts?.mark));
  const planned = plan({ spec, manifests, identity }, seen);
  // The check of the file has warned of a version that it names.
  return [...(spec.versionUnset ? supportWarnings(planned.spec.kubernetes.version) : []), ...planned.warnings];
}

async function checkSwarm(spec: Spec): Promise<readonly string[]> {
  const layout = new Layout(spec);
  if (layout.hosts.length === 0) return [];
  const seen = await new SwarmSurvey(layout).probe(layout.hosts, run);
  return planSwarm(seen, identityOf(seen.seen(layout.core).map(({ probe }) => probe.mark))).warnings;
}

/** Throws every refusal, and else gives the warnings. It changes nothing. */
export async function checkHosts(spec: Spec): Promise<string[]> {
  return (await allProblems([checkKubernetes(spec), checkSwarm(spec)])).flat();
}
