/** The order of the steps on a Swarm's hosts. */
import { Layout } from "../../survey/swarm/layout";
import type { HostPlan } from "./types";

export interface HostStep {
  readonly part: "engine" | "etcd" | "join" | "manager";
  readonly of: HostPlan;
  readonly after: readonly HostStep[];
}

/** Steps that can stop an etcd member go one host at a time: existing members, new ones, then those that leave. */
export function hostSteps(layout: Layout, hosts: readonly HostPlan[]): HostStep[] {
  const steps: HostStep[] = [];
  const add = (part: HostStep["part"], of: HostPlan, after: readonly HostStep[]): HostStep => {
    const step = { part, of, after };
    steps.push(step);
    return step;
  };
  const members = hosts.filter(({ host }) => layout.etcd.includes(host));
  let etcd: HostStep[] = [];
  for (const each of members.toSorted((a, b) => Number(b.hasEtcdData) - Number(a.hasEtcdData))) {
    const engine = add("engine", each, each.hasEtcdData || each.oneAtATime ? etcd : []);
    etcd = [add("etcd", each, [engine, ...etcd])];
  }
  for (const each of hosts) if (each.hasEtcdData && !members.includes(each)) etcd = [add("engine", each, etcd)];

  const engines = new Map(steps.filter(({ part }) => part === "engine").map((step) => [step.of, step]));
  let previous = etcd;
  for (const each of hosts) {
    const before = each.oneAtATime ? previous : [];
    const after = [engines.get(each) ?? add("engine", each, before), ...before, ...etcd];
    const own = [
      ...(layout.nodes.includes(each.host) ? [add("join", each, after)] : []),
      ...(layout.managers.includes(each.host) ? [add("manager", each, after)] : []),
    ];
    if (each.oneAtATime && own.length > 0) previous = own;
  }
  return steps;
}
