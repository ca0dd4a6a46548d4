/**
 * What `muster check --hosts` adds: the survey and the plan of a preview. With no state to ask, the list is taken to
 * belong to the stack that marked its first control plane or manager.
 */
import { allProblems } from "../../config/errors";
import { readManifests } from "../../config/manifests";
import { supportWarnings } from "../../config/releases/versions";
import { isControlPlane, nodesOf, type Spec } from "../../config/spec";
import { plan } from "../../plan/kubernetes";
import { plan as planSwarm } from "../../plan/swarm";
import { run } from "../../ssh/run";
import { questionsOf, survey } from "../../survey/kubernetes";
import { ownerIn } from "../../survey/mark";
import { Survey as SwarmSurvey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";

async function checkKubernetes(spec: Spec): Promise<readonly string[]> {
  const nodes = nodesOf(spec);
  if (nodes.length === 0) return [];
  const manifests = readManifests(spec);
  const seen = await survey({ ...questionsOf(spec, manifests), needsProbe: () => true, run });
  const identity = ownerIn(
    nodes
      .filter(isControlPlane)
      .map(({ name }) => seen.probes.get(name)?.facts?.mark)
      .find(Boolean),
  );
  const planned = plan({ spec, manifests, identity }, seen);
  // The check of the file has warned of a version that it names.
  return [...(spec.versionUnset ? supportWarnings(planned.spec.kubernetes.version) : []), ...planned.warnings];
}

async function checkSwarm(spec: Spec): Promise<readonly string[]> {
  const layout = new Layout(spec);
  if (layout.hosts.length === 0) return [];
  const seen = await new SwarmSurvey(layout).probe(layout.hosts, run);
  return planSwarm(seen, ownerIn(seen.seen(layout.core).find(({ probe }) => probe.mark)?.probe.mark)).warnings;
}

/** Throws every refusal, and else gives the warnings. It changes nothing. */
export async function checkHosts(spec: Spec): Promise<string[]> {
  return (await allProblems([checkKubernetes(spec), checkSwarm(spec)])).flat();
}
