import * as pulumi from "@pulumi/pulumi";
import { about } from "../../../config/errors";
import { type KubernetesObject, objectId } from "../../../config/objects";
import { builtInNetwork } from "../../../config/networks";
import { printableLines } from "../../../config/text/terminal";
import { isDaemonSet } from "../../../plan/kubernetes/nodes";
import { isRecorded, isWorkload, objectDigest } from "../../../plan/kubernetes/objects/applied";
import { namesOf } from "../../../plan/words";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { linesOf } from "../../../survey/host/facts";
import { entryKey, podsKey } from "../../../survey/kubernetes/roster";
import { valueOf } from "../../inputs";
import { inform, warn } from "../../runtime/log";
import type { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { rosterField } from "../values";

const checkPodsScript = declareScript<
  {
    ADDRESS: string;
    NODES: string[];
    /** Each as NAMESPACE/NAME. */
    DAEMONSETS: string[];
    FIELDS: string[];
    /** From a check of pod traffic that came after the manifests: the roster's fields for the nodes that passed, and the faults. */
    PROVEN: string[];
    FAULTS: string[];
    /** The members that the survey found down. */
    DOWN: string[];
    /** `unless` is the UID@GENERATION that it had before the run, if nothing else tells whether the run changes it. */
    WORKLOADS: { kind: string; namespace: string; name: string; digest: string; unless: Optional }[];
    /** Whether to write the digests of the applied objects: APPLIED, and those of the WORKLOADS that work. */
    RECORDS: boolean;
    APPLIED: string[];
    READY_SECONDS: number;
    NO_NETWORK: boolean;
  },
  "warnings"
>(__dirname, "check-pods.sh");

type Inputs = Parameters<typeof checkPodsScript>[0];

function isAwaited({ spec, plan }: Run, object: KubernetesObject): boolean {
  return (
    spec.kubernetes.checks.workloads && isWorkload(object) && !isRecorded(plan.objects.states?.get(objectId(object)))
  );
}

/** It waits for the workloads among `objects`, and records nothing unless `more` says so. */
function scriptFor(
  run: Run,
  objects: readonly KubernetesObject[],
  more: Partial<Inputs> & Pick<Inputs, "NODES">,
): Script<"warnings"> {
  const { spec, plan } = run;
  const { network, timeouts } = spec.kubernetes;
  const { states, live } = plan.objects;
  const listed = objects
    .filter(isDaemonSet)
    .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`);
  const WORKLOADS = objects
    .filter((object) => isAwaited(run, object))
    .map((object) => ({
      kind: object.kind,
      namespace: object.metadata.namespace ?? "default",
      name: object.metadata.name,
      digest: objectDigest(object),
      unless: states?.get(objectId(object)) === "unrecorded" && live?.get(objectId(object))?.revision,
    }));
  const values = {
    ...{ FIELDS: [], PROVEN: [], FAULTS: [], RECORDS: false, APPLIED: [] },
    ...more,
    ADDRESS: plan.primary.internalAddress,
    DAEMONSETS: [...(more.DAEMONSETS ?? []), ...listed],
    DOWN: namesOf(plan.nodes.filter(({ action }) => action === "hold")),
    WORKLOADS,
    READY_SECONDS: timeouts.ready,
    NO_NETWORK: network === "none",
  };
  return checkPodsScript(values, 900 + timeouts.ready * (more.NODES.length + 1 + 10 * WORKLOADS.length));
}

/** For the chart `next`, which comes after these objects. The pod check repeats this wait's warnings. */
export async function awaitWorkloads(run: Run, objects: readonly KubernetesObject[], next: string): Promise<void> {
  const { plan, parent } = run;
  const nodes = objects.some(isDaemonSet) ? plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined) : [];
  if (nodes.length === 0 && !objects.some((object) => isAwaited(run, object))) return;
  inform(`${next}: waiting for the workloads of the charts before it`, parent);
  await about(`${next} is not applied`, () =>
    run.run(plan.primary, scriptFor(run, objects, { NODES: namesOf(nodes) })),
  );
}

/** It comes after the manifests, so that a broken workload never keeps its own repair from being applied. */
export function declarePodCheck(
  run: Run,
  after: pulumi.Resource[],
  trafficFaults: Readonly<Record<string, string>>,
): Step {
  const { spec, manifests, plan, parent } = run;
  const { records = false } = plan.objects;
  const nodes = plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined);
  const proven = plan.nodes.filter(
    ({ host, proves }) => plan.provesLate && proves && !Object.hasOwn(trafficFaults, host.name),
  );
  const script = scriptFor(run, [...manifests.network.filter(isDaemonSet), ...manifests.objects], {
    NODES: namesOf(nodes),
    DAEMONSETS: ["kube-system/kube-proxy", builtInNetwork(spec.kubernetes.network)?.daemonSet ?? []].flat(),
    FIELDS: nodes.map(({ host, podsDigest }) => rosterField(podsKey(host.name), podsDigest ?? null)),
    PROVEN: proven.map(({ host, entry }) => rosterField(entryKey(host.name), entry)),
    FAULTS: [...new Set(Object.values(trafficFaults))],
    RECORDS: records,
    APPLIED: manifests.objects.filter((object) => !isAwaited(run, object)).map(objectDigest),
  });
  const step = onPrimary(run, "check-pods", { needed: nodes.length > 0 || records, script }, after);
  if (manifests.objects.some((object) => isAwaited(run, object)) && !pulumi.runtime.isDryRun()) {
    const show = (facts?: { warnings?: string }): void =>
      linesOf(facts?.warnings).forEach((line) => warn(printableLines(line), parent));
    // The engine reports a failure of the step.
    valueOf(step.facts<"warnings">()).then(show, () => {});
  }
  return step;
}
