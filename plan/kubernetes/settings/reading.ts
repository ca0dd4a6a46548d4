/** Which reading of its inventory a cluster has, and what rules out another. */
import { MusterError } from "../../../config/errors";
import { LATEST_READING } from "../../../config/layer";
import { inReading, unappliedKeys } from "../../../config/readings";
import type { Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { bundleRefusals, madeFor } from "../../bundle";
import { digest } from "../../digest";
import type { Findings } from "../../membership/types";
import type { Wanted } from "../types";
import { fixedSettings } from "./index";

/** A cluster of an earlier release or of another tool has none recorded. */
function recordedReading(cluster: LiveCluster | undefined): number {
  return cluster ? (cluster.roster?.reading ?? 1) : LATEST_READING;
}

function readingOf(spec: Spec, cluster: LiveCluster | undefined): number {
  return spec.inventoryReading ?? recordedReading(cluster);
}

/** If that reading is refused, the spec stays as it is, and `readingChecks` says why. */
export function inItsReading(given: Spec, cluster: LiveCluster | undefined): Spec {
  const spec = inReading(given, readingOf(given, cluster));
  return spec instanceof MusterError ? given : spec;
}

function* changeOfReading(spec: Spec, cluster: LiveCluster): Generator<string> {
  const recorded = recordedReading(cluster);
  const before = inReading(spec, recorded);
  if (before instanceof MusterError) {
    yield `inventoryReading: the cluster has reading ${recorded}, in which the settings are refused, so Muster cannot tell what would change. Set inventoryReading in a run of its own, and then make these edits.`;
    return yield* before.problems;
  }
  const [old, next] = [fixedSettings(before), fixedSettings(spec)];
  for (const [path, built] of Object.entries(spec.inherited ? {} : (cluster.roster?.settings ?? {}))) {
    if (old[path] !== built || next[path] === built) continue;
    const keep = built ? `Set ${path} to ${built} in the stack's config, or leave` : "Leave";
    yield `inventoryReading: would change ${path}, which a live cluster cannot. ${keep} inventoryReading unset.`;
  }
}

export function readingChecks({ spec, manifests }: Wanted, cluster: LiveCluster | undefined): Findings {
  const reading = readingOf(spec, cluster);
  if (reading > LATEST_READING) {
    return {
      refusals: [`kube-system/muster-roster has reading ${reading}, which is unknown here. Upgrade Muster.`],
      warnings: [],
    };
  }
  const { spec: own, unapplied = [] } = spec.readings?.[reading - 1] ?? {};
  if (own instanceof MusterError) return { refusals: [...own.problems], warnings: [] };
  const changes = own && cluster && reading !== recordedReading(cluster);
  const refusals = changes ? [...changeOfReading(spec, cluster)] : [];
  if (unapplied.length === 0) return { refusals, warnings: [] };
  const latest = inReading(spec, LATEST_READING);
  const bundlesDiffer = !(latest instanceof MusterError) && digest(madeFor(latest)) !== digest(madeFor(spec));
  if (bundlesDiffer && !spec.inventoryReading && [...bundleRefusals(spec, manifests)].length > 0) {
    refusals.push(`inventoryReading: muster bundle cannot see the cluster's reading. Set this to ${reading} first.`);
  }
  const optIn = spec.inherited
    ? `inventoryReading: ${LATEST_READING} takes them up, but a cluster that another tool built refuses most of them.`
    : `To apply them, run: pulumi config set muster:inventoryReading ${LATEST_READING}`;
  return { refusals, warnings: [printable(`This cluster keeps ${unappliedKeys(unapplied, reading)} ${optIn}`)] };
}
