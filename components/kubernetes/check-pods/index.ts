import * as pulumi from "@pulumi/pulumi";
import { type KubernetesObject, objectId } from "../../../config/manifests";
import { builtInNetwork } from "../../../config/networks";
import { printableLines } from "../../../config/text/terminal";
import { isDaemonSet } from "../../../plan/kubernetes/nodes";
import { isRecorded, isWorkload, objectDigest } from "../../../plan/kubernetes/objects/applied";
import { namesOf } from "../../../plan/words";
import { declareScript, type Optional } from "../../../ssh/script";
import { linesOf } from "../../../survey/host/facts";
import { entryKey, podsKey } from "../../../survey/kubernetes/roster";
import { valueOf } from "../../inputs";
import { warn } from "../../runtime/log";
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

/** It comes after the manifests, so that a broken workload never keeps its own repair from being applied. */
export function declarePodCheck(
  run: Run,
  after: pulumi.Resource[],
  trafficFaults: Readonly<Record<string, string>>,
): Step {
  const { spec, manifests, plan, parent } = run;
  const { network, timeouts, checks } = spec.kubernetes;
  const { states, live, records = false } = plan.objects;
  const nodes = plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined);
  const listed = [...manifests.network, ...manifests.objects]
    .filter(isDaemonSet)
    .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`);
  const isAwaited = (object: KubernetesObject): boolean =>
    checks.workloads && isWorkload(object) && !isRecorded(states?.get(objectId(object)));
  const WORKLOADS = manifests.objects.filter(isAwaited).map((object) => ({
    kind: object.kind,
    namespace: object.metadata.namespace ?? "default",
    name: object.metadata.name,
    digest: objectDigest(object),
    unless: states?.get(objectId(object)) === "unrecorded" && live?.get(objectId(object))?.revision,
  }));
  const proven = plan.nodes.filter(
    ({ host, proves }) => plan.provesLate && proves && !Object.hasOwn(trafficFaults, host.name),
  );
  const values = {
    ADDRESS: plan.primary.internalAddress,
    NODES: namesOf(nodes),
    DAEMONSETS: ["kube-system/kube-proxy", builtInNetwork(network)?.daemonSet ?? [], listed].flat(),
    FIELDS: nodes.map(({ host, podsDigest }) => rosterField(podsKey(host.name), podsDigest ?? null)),
    PROVEN: proven.map(({ host, entry }) => rosterField(entryKey(host.name), entry)),
    FAULTS: [...new Set(Object.values(trafficFaults))],
    DOWN: namesOf(plan.nodes.filter(({ action }) => action === "hold")),
    WORKLOADS,
    RECORDS: records,
    APPLIED: manifests.objects.filter((object) => !isAwaited(object)).map(objectDigest),
    READY_SECONDS: timeouts.ready,
    NO_NETWORK: network === "none",
  };
  const script = checkPodsScript(values, 900 + timeouts.ready * (nodes.length + 1 + 10 * WORKLOADS.length));
  const step = onPrimary(run, "check-pods", { needed: nodes.length > 0 || records, script }, after);
  if (WORKLOADS.length > 0 && !pulumi.runtime.isDryRun()) {
    const show = (facts?: { warnings?: string }): void =>
      linesOf(facts?.warnings).forEach((line) => warn(printableLines(line), parent));
    // The engine reports a failure of the step.
    valueOf(step.facts<"warnings">()).then(show, () => {});
  }
  return step;
}
