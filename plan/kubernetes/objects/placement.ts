/** Why a DaemonSet has no pod on a node, by the rules of Kubernetes's DaemonSet controller. */
import { formatTaint, type Taint } from "../../../config/schema/names";
import type { LiveNode } from "../../../survey/kubernetes/live-cluster";
import type { NodeTerm, PodSpec, Requirement, Toleration } from "../../../survey/kubernetes/workloads";

/** The controller adds tolerations for these itself. */
const ALWAYS_TOLERATED = /^node\.kubernetes\.io\/(\w+-pressure|unschedulable)$/;

function tolerates({ key, operator, value = "", effect }: Toleration, taint: Taint): boolean {
  return (
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    (operator === "Exists" || value === (taint.value ?? ""))
  );
}

function meets(value: string | undefined, { operator, values = [] }: Requirement): boolean {
  const outcomes: Record<string, boolean> = {
    In: value !== undefined && values.includes(value),
    NotIn: value === undefined || !values.includes(value),
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return outcomes[operator] ?? false;
}

export function fitsTerms(terms: readonly NodeTerm[], node: LiveNode): boolean {
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.every((each) => meets(node.labels[each.key], each)) &&
      matchFields.every((each) => meets(node.name, each)),
  );
}

export function keptOffBy(
  { nodeSelector = {}, affinity, tolerations = [] }: PodSpec,
  node: LiveNode,
): string | undefined {
  const unmet = Object.entries(nodeSelector).find(([key, value]) => node.labels[key] !== value);
  if (unmet) return `selector ${unmet.join("=")}`;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (terms && !fitsTerms(terms, node)) return "node affinity";
  const taint = node.taints.find(
    (each) =>
      each.effect !== "PreferNoSchedule" &&
      !ALWAYS_TOLERATED.test(each.key) &&
      !tolerations.some((one) => tolerates(one, each)),
  );
  return taint && `taint ${formatTaint(taint)}`;
}
