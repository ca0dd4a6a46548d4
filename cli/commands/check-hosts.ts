/**
 * What `muster check --hosts` adds: the survey and the plan of a preview. With no state to read, it assumes that the
 * list belongs to the stack that marked its first control plane or manager.
 */
import { loadNetwork } from "../../components/kubernetes/admit/network";
import { withKubeadmCheck } from "../../components/kubernetes/init/check-settings";
import { knownManifests, surveyListed } from "../../components/kubernetes/manifests/listed";
import { allProblems } from "../../config/errors";
import { supportWarnings } from "../../config/releases/versions";
import { isControlPlane, nodesOf, type Spec } from "../../config/spec";
import { plan } from "../../plan/kubernetes";
import { plan as planSwarm } from "../../plan/swarm";
import { run } from "../../ssh/run";
import { questionsOf, survey } from "../../survey/kubernetes";
import { ownerIn } from "../../survey/mark";
import { probeSwarm } from "./live";

async function checkKubernetes(spec: Spec): Promise<readonly string[]> {
  const nodes = nodesOf(spec);
  if (nodes.length === 0) return [];
  const { manifests, survey: seen } = await surveyListed(spec, await knownManifests(spec), (listed) =>
    survey({ ...questionsOf(spec, listed), needsProbe: () => true, run }),
  );
  const identity = ownerIn(
    nodes
      .filter(isControlPlane)
      .map(({ name }) => seen.probes.get(name)?.facts?.mark)
      .find(Boolean),
  );
  const planned = plan({ spec, manifests, identity }, await withKubeadmCheck(spec, seen, run));
  if (seen.cluster || spec.bundle) await loadNetwork(planned, run);
  // If the list names a version, check.ts has warned of it already.
  return [...(spec.versionUnset ? supportWarnings(planned.spec.kubernetes.version) : []), ...planned.warnings];
}

async function checkSwarm(spec: Spec): Promise<readonly string[]> {
  const survey = await probeSwarm(spec, "hosts");
  if (!survey) return [];
  return planSwarm(survey, ownerIn(survey.seen(survey.layout.core).find(({ probe }) => probe.mark)?.probe.mark))
    .warnings;
}

/** Throws every refusal, or else returns the warnings. It changes nothing. */
export async function checkHosts(spec: Spec): Promise<string[]> {
  return (await allProblems([checkKubernetes(spec), checkSwarm(spec)])).flat();
}
