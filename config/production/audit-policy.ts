/** The text of the audit policy. An API server does not start with a bad one, so it is checked here. */
import { dump } from "js-yaml";
import { MusterError } from "../errors";
import { readText } from "../text/files";
import { isTree, listOf, type Tree, treeOf } from "../text/tree";
import { KUBECTL_SCHEMA, parseYaml } from "../text/yaml";

const SETTING = "kubernetes.audit.policy";
const HEAD = { apiVersion: "audit.k8s.io/v1", kind: "Policy" };
const LEVELS = ["None", "Metadata", "Request", "RequestResponse"];
const STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"];

/** Who did what to which object, with no body, since a body may hold a secret. The heartbeats would drown the rest. */
const DEFAULT_POLICY = {
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*"] },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    { level: "Metadata" },
  ],
};

function* stageFaults({ omitStages }: Tree, prefix: string): Generator<string> {
  const areKnown = Array.isArray(omitStages) && omitStages.every((stage) => STAGES.includes(stage as string));
  if (omitStages != null && !areKnown) yield `${prefix}omitStages must be a list of ${STAGES.join(", ")}.`;
}

function* faultsOf(policy: Tree): Generator<string> {
  for (const [key, value] of Object.entries(HEAD)) if (policy[key] !== value) yield `${key} must be ${value}.`;
  if (listOf(policy.rules).length === 0) yield "has no list of rules. Add one, such as [{level: Metadata}].";
  yield* stageFaults(policy, "");
  for (const [index, rule] of listOf(policy.rules).map(treeOf).entries()) {
    if (!LEVELS.includes(rule.level as string)) yield `rules[${index}].level must be one of ${LEVELS.join(", ")}.`;
    yield* stageFaults(rule, `rules[${index}].`);
    if (listOf(rule.nonResourceURLs).length > 0 && [...listOf(rule.resources), ...listOf(rule.namespaces)].length > 0) {
      yield `rules[${index}] has both nonResourceURLs and resources or namespaces. Make two rules of it.`;
    }
  }
}

function refuseFaults(name: string, policy: Tree, earlier: readonly string[] = []): void {
  const problems = [...earlier, ...[...faultsOf(policy)].map((fault) => `${name}: ${fault}`)];
  if (problems.length > 0) throw new MusterError(problems);
}

/** `given` is a path, or the policy itself. */
export function auditPolicy(given: unknown = DEFAULT_POLICY): string {
  if (isTree(given)) {
    const policy = { ...HEAD, ...given };
    refuseFaults(SETTING, policy);
    return dump(policy, { sortKeys: true, noRefs: true });
  }
  const path = String(given);
  const text = readText(path, SETTING);
  const problems: string[] = [];
  const [policy, ...others] = parseYaml(path, text, KUBECTL_SCHEMA, problems);
  if (others.length > 0) problems.push(`${SETTING}: ${path}: has several documents. Put all rules in one.`);
  refuseFaults(`${SETTING}: ${path}`, treeOf(policy), problems);
  return text;
}
