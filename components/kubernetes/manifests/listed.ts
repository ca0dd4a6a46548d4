/** The survey looks up the listed objects. Which those are can depend on the cluster's version and its reading. */
import { addonsOf } from "../../../config/addons";
import { MusterError } from "../../../config/errors";
import type { Manifests } from "../../../config/manifests";
import { gatherManifests } from "../../../config/sources";
import type { Spec } from "../../../config/spec";
import { digest } from "../../../plan/digest";
import { asFound } from "../../../plan/kubernetes/inherited";
import type { Survey } from "../../../survey/kubernetes";

const NOTHING: Manifests = { objects: [], network: [], empty: [] };

/** Undefined if only the cluster can tell. */
export async function knownManifests(spec: Spec): Promise<Manifests | undefined> {
  const readings = spec.readings?.flatMap((each) => (each.spec instanceof MusterError ? [] : [each.spec])) ?? [spec];
  const listed = ({ kubernetes: { manifests, charts, addons } }: Spec): string => digest([manifests, charts, addons]);
  const differ = readings.some((each) => listed(each) !== listed(spec));
  const hasCharts = Object.keys(spec.kubernetes.charts).length + addonsOf(spec).length > 0;
  return differ || (hasCharts && (spec.versionUnset || spec.readings)) ? undefined : gatherManifests(spec);
}

/** Without `known`, it asks the cluster first, and then again for the objects. */
export async function surveyListed<Seen extends Survey>(
  spec: Spec,
  known: Manifests | undefined,
  take: (manifests: Manifests) => Promise<Seen>,
): Promise<{ manifests: Manifests; survey: Seen }> {
  const first = await take(known ?? NOTHING);
  const manifests = known ?? (await gatherManifests(asFound(spec, first.cluster)));
  const asksAgain = !known && first.cluster && manifests.objects.length + manifests.empty.length > 0;
  return { manifests, survey: asksAgain ? await take(manifests) : first };
}
