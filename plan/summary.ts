import type { Action, Plan } from "./types";

const VERBS: Partial<Record<Action, string>> = {
  init: "start a cluster on",
  join: "join",
  finish: "wait for",
  update: "update the set-up of",
};

/** The plan in an operator's words, such as "join n4, n5; drain and reset n2". Empty if no node changes. */
export function summarize({ nodes, leavers }: Plan): string {
  const clause = (verb: string, names: readonly string[]): string[] =>
    names.length ? [`${verb} ${names.join(", ")}`] : [];
  const named = (chosen: Plan["nodes"]): string[] => chosen.map(({ host }) => host.name);
  const edited = nodes.filter(
    ({ action, labelEdits, taintEdits }) => !VERBS[action] && labelEdits.length + taintEdits.length > 0,
  );
  return [
    ...Object.entries(VERBS).flatMap(([key, verb]) =>
      clause(verb, named(nodes.filter(({ action }) => action === key))),
    ),
    ...clause("set the labels and taints of", named(edited)),
    ...clause(
      "drain and reset",
      leavers.filter(({ up }) => up).map(({ name }) => name),
    ),
    ...clause(
      "remove",
      leavers.filter(({ up }) => !up).map(({ name }) => name),
    ),
  ].join("; ");
}
