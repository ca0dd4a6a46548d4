/** The survey looks up the listed objects. Which those are can depend on the cluster's version and its reading. */
import { addonsOf } from "../../../config/addons";
import { MusterError } from "../../../config/errors";
import type { Manifests } from "../../../config/manifests";
import { listsOtherObjects } from "../../../config/readings";
import { gatherManifests } from "../../../config/sources";
import type { Spec } from "../../../config/spec";
import { asFound } from "../../../plan/kubernetes/inherited";
import type { Survey } from "../../../survey/kubernetes";

const NOTHING: Manifests = { objects: [], network: [], empty: [] };

type Gather = (spec: Spec) => Promise<Manifests>;

/** Undefined if only the cluster can tell. */
export async function knownManifests(spec: Spec, gather: Gather = gatherManifests): Promise<Manifests | undefined> {
  const hasCharts = Object.keys(spec.kubernetes.charts).length + addonsOf(spec).length > 0;
  return listsOtherObjects(spec) || (hasCharts && (spec.versionUnset || spec.readings)) ? undefined : gather(spec);
}

/** Without `known`, it asks the cluster first, and then again for the objects. */
export async function surveyListed<Seen extends Survey>(
  spec: Spec,
  known: Manifests | undefined,
  take: (manifests: Manifests) => Promise<Seen>,
  gather: Gather = gatherManifests,
): Promise<{ manifests: Manifests; survey: Seen }> {
  const first = await take(known ?? NOTHING);
  // Such a cluster can tell only after its renewal, which a wrong guess must not prevent.
  const hasExpired = !first.cluster && [...first.probes.values()].some(({ expiry }) => expiry?.controlPlane);
  const unlessExpired = (error: unknown): Manifests => {
    if (hasExpired && error instanceof MusterError) return NOTHING;
    throw error;
  };
  const manifests = known ?? (await gather(asFound(spec, first.cluster)).catch(unlessExpired));
  const asksAgain = !known && first.cluster && manifests.objects.length + manifests.empty.length > 0;
  return { manifests, survey: asksAgain ? await take(manifests) : first };
}
