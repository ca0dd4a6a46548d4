/** A classic Swarm on etcd: engines, then etcd, then joins and managers, the roll call, and the user's containers. */
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import type { Spec } from "../../config/spec";
import { swarmDeliveries } from "../../plan/bundle";
import { contactEdits } from "../../plan/membership/contacts";
import { type HostPlan, needsProbe, plan, type Plan } from "../../plan/swarm";
import { abandonedEtcd } from "../../plan/swarm/removed-hosts";
import type { Identity } from "../../plan/kubernetes/types";
import { summarize } from "../../plan/swarm/summary";
import type { Runner } from "../../ssh/run";
import { Survey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";
import { assertRun } from "../runtime/left-out";
import { LocalStep } from "../runtime/local-step";
import { inform, warn } from "../runtime/log";
import { Protection } from "../runtime/protection";
import { Leave } from "../runtime/removal/leave";
import { Removal } from "../runtime/removal/removal";
import { forgetInSwarm, swarmTeardown } from "./reset";
import { Teardown } from "../runtime/removal/teardown";
import { stash } from "../runtime/stash";
import type { Step } from "../runtime/step";
import { supplyPayload, type SupplyPayload } from "../kubernetes/supply";
import type { Authorities, Credentials } from "../runtime/certificates";
import { Engine } from "./engine";
import { EtcdMember } from "./etcd";
import { SwarmJoin } from "./join";
import { SwarmManager } from "./manager";
import type { RoleArgs } from "./role";
import { RollCall } from "./roll-call";
import { stashAuthorities } from "./tls";

export { EtcdMember, SwarmJoin, SwarmManager };

export interface SwarmContext {
  readonly name: string;
  readonly spec: Spec;
  readonly identity: Identity;
  /** Random, and new in every run. */
  readonly runId?: string;
  readonly parent: pulumi.Resource;
  readonly run: Runner;
}

export interface SwarmOutputs {
  /** A manager's address, for DOCKER_HOST. */
  readonly swarmEndpoint: pulumi.Output<string>;
  /** Secret. A plain Swarm has none. */
  readonly swarmCredentials?: pulumi.Output<Credentials>;
}

/** Surveys and plans, and throws a MusterError with every refusal. The function that it returns declares the resources. */
export async function planSwarm(context: SwarmContext): Promise<() => Promise<SwarmOutputs>> {
  const { spec, identity, parent, run } = context;
  const layout = new Layout(spec);
  const survey = await new Survey(layout).probe(layout.core, run);
  await survey.probe(
    layout.hosts.filter((host) => needsProbe(survey, host, identity)),
    run,
  );
  const planned = plan(survey, identity);
  await guardEtcd(context, survey, planned);
  const payload = await supplyPayload(spec, swarmDeliveries(layout, planned));
  return () => {
    const summary = summarize(planned);
    if (summary) inform(`Plan for the Swarm: ${summary}`, parent);
    for (const warning of planned.warnings) warn(warning, parent);
    return declare(context, layout, planned, payload);
  };
}

/** When the survey finds no etcd, only the state can tell that the stack has one elsewhere. */
async function guardEtcd({ name, spec, parent }: SwarmContext, survey: Survey, { etcd }: Plan): Promise<void> {
  const memory =
    etcd.founder && !spec.allowMassRemoval ? { ignoreChanges: ["input"] } : { replaceOnChanges: ["input"] };
  const listed = survey.layout.etcd.map((host) => host.name).join(" ");
  const earlier = await stash(`${name}-swarm-members`, listed, { parent, protect: false, ...memory });
  const problem = abandonedEtcd(survey, earlier.split(" "));
  if (problem) throw new MusterError(problem);
}

async function declare(
  context: SwarmContext,
  layout: Layout,
  plan: Plan,
  payload?: SupplyPayload,
): Promise<SwarmOutputs> {
  const { name, spec, identity, parent, run } = context;
  const carriedOut = summarize(plan) ? assertRun : () => undefined;
  const { tls, containers } = layout.settings;
  const authorities = tls ? stashAuthorities(`${name}-swarm-authorities`, parent) : undefined;
  const supplied = layout.spec.bundle ? [new LocalStep(`${name}-swarm-supply`, "supply", payload, { parent })] : [];
  const teardown = new Teardown(`${name}-swarm-teardown`, swarmTeardown(context, layout, plan), { parent });
  await carriedOut([teardown]);
  const steps = declareHosts(context, layout, plan, { authorities, supplied, teardown });
  await carriedOut([...supplied, ...steps.map(({ step }) => step)]);

  const contacts = contactEdits(context, { listed: layout.hosts, contacts: plan.contacts, resets: plan.resets });
  const rollCall = new RollCall(
    `${name}-swarm-roll-call`,
    {
      layout,
      plan,
      run,
      contacts,
      work: steps.filter(({ needsWork }) => needsWork),
      after: steps.map(({ step }) => step),
    },
    { parent },
  );
  await carriedOut([rollCall.step]);
  const removal = new Removal(
    `${name}-swarm-removal`,
    { spec, resets: plan.resets, teardown, passed: rollCall.passed, forget: forgetInSwarm(layout, plan) },
    { parent, dependsOn: [rollCall.step] },
  );
  const last: pulumi.Resource[] = [removal];
  const swarmEndpoint = rollCall.passed.apply(() => `tcp://${layout.managerAddress(plan.manager)}`);
  const swarmCredentials = authorities?.client;
  if (Object.keys(containers).length > 0) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- only a Swarm with containers pays for the SDK
    const { Containers } = require("./containers") as typeof import("./containers");
    // In a preview, a step that will run has no output yet, and so the provider calls no manager that is not ready.
    const waits = steps
      .filter(({ host, needsWork }) => host === plan.manager && needsWork)
      .map(({ step }) => step.stdout);
    const endpoint = pulumi.unsecret(pulumi.all(waits).apply(() => swarmEndpoint));
    const args = { containers, clusterId: identity.id, endpoint, credentials: swarmCredentials };
    last.push(new Containers(`${name}-swarm-containers`, { ...args, after: rollCall.step }, { parent }));
  }
  teardown.close(last);
  new Protection(`${name}-swarm-protection`, parent, plan.protect);
  await carriedOut([removal]);
  return { swarmEndpoint, ...(swarmCredentials && { swarmCredentials }) };
}

/** What is declared before any host. */
interface Groundwork {
  readonly authorities?: pulumi.Output<Authorities>;
  readonly supplied: readonly pulumi.Resource[];
  readonly teardown: Teardown;
}

function declareHosts(
  { name, identity, parent }: SwarmContext,
  layout: Layout,
  plan: Plan,
  { authorities, supplied, teardown }: Groundwork,
): (HostPlan & { step: Step })[] {
  const steps: (HostPlan & { step: Step })[] = [];
  const named = (part: string, { host }: HostPlan): string => `${name}-swarm-${part}-${host.name}`;
  const argsOf = ({ host, needsWork, oneAtATime }: HostPlan, after: readonly pulumi.Resource[]): RoleArgs => ({
    host,
    layout,
    clusterId: identity.id,
    needed: needsWork,
    oneAtATime,
    after,
  });
  const keep = (each: HostPlan, { step }: { step: Step }): Step => {
    steps.push({ ...each, step });
    return step;
  };
  const engineOf = (each: HostPlan, after: readonly Step[]): Step => {
    const leave = new Leave(
      named("leave", each),
      { host: each.host, part: "swarm", teardown },
      { parent, retainOnDelete: !!each.entry.retain },
    );
    const args = {
      ...each,
      ...argsOf(each, [leave, ...supplied, ...after]),
      authorities,
      etcdAddresses: plan.etcd.addresses,
    };
    return keep(each, new Engine(named("engine", each), args, { parent }));
  };

  // All that can take an etcd member away happens in turn: first those that exist, then the new, then those that retire.
  const engines = new Map<HostPlan, Step>();
  const members = plan.hosts.filter(({ host }) => layout.etcd.includes(host));
  const retiring = plan.hosts.filter((each) => each.hasEtcdData && !members.includes(each));
  const etcd: Step[] = [];
  for (const each of members.toSorted((a, b) => Number(b.hasEtcdData) - Number(a.hasEtcdData))) {
    const engine = engineOf(each, each.hasEtcdData || each.oneAtATime ? etcd.slice(-1) : []);
    engines.set(each, engine);
    const args = { ...argsOf(each, [engine, ...etcd.slice(-1)]), etcd: plan.etcd };
    etcd.push(keep(each, new EtcdMember(named("etcd", each), args, { parent })));
  }
  for (const each of retiring) {
    const engine = engineOf(each, etcd.slice(-1));
    engines.set(each, engine);
    etcd.push(engine);
  }

  let previous = etcd.slice(-1);
  for (const each of plan.hosts) {
    const before = each.oneAtATime ? previous : [];
    const args = argsOf(each, [engines.get(each) ?? engineOf(each, before), ...before, ...etcd.slice(-1)]);
    const own: Step[] = [];
    if (layout.nodes.includes(each.host)) own.push(keep(each, new SwarmJoin(named("join", each), args, { parent })));
    if (layout.managers.includes(each.host)) {
      own.push(keep(each, new SwarmManager(named("manager", each), args, { parent })));
    }
    if (each.oneAtATime && own.length > 0) previous = own;
  }
  return steps;
}
