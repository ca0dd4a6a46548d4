/** A classic Swarm on etcd: engines, then etcd, then joins and managers, the roll call, and the user's containers. */
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import type { Credentials } from "../../config/named-files";
import type { Spec } from "../../config/spec";
import { contactEdits } from "../../plan/membership/contacts";
import type { Owner } from "../../plan/membership/types";
import { needsProbe, plan } from "../../plan/swarm";
import { swarmDeliveries } from "../../plan/swarm/deliveries";
import { type HostStep, hostSteps } from "../../plan/swarm/order";
import { abandonedEtcd } from "../../plan/swarm/removed-hosts";
import { summarize } from "../../plan/swarm/summary";
import type { HostPlan, Plan } from "../../plan/swarm/types";
import type { Runner } from "../../ssh/run";
import { Survey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";
import type { Authorities } from "../runtime/certificates";
import { announce } from "../runtime/left-out";
import { LocalStep } from "../runtime/local-step";
import { Protection } from "../runtime/protection";
import { Leave } from "../runtime/removal/leave";
import { Removal } from "../runtime/removal/removal";
import { Teardown } from "../runtime/removal/teardown";
import { stash } from "../runtime/stash";
import type { Step } from "../runtime/step";
import { checkedPayload, supplyPayload } from "../supply";
import { Engine } from "./engine";
import { EtcdMember } from "./etcd";
import { SwarmJoin } from "./join";
import { SwarmManager } from "./manager";
import { forgetInSwarm, swarmTeardown } from "./reset";
import { HostRole } from "./role";
import { RollCall } from "./roll-call";
import { stashAuthorities } from "./tls";

export { EtcdMember, SwarmJoin, SwarmManager };

export interface SwarmContext extends Owner {
  readonly name: string;
  readonly parent: pulumi.Resource;
  readonly run: Runner;
}

export interface SwarmOutputs {
  /** A manager's address, for DOCKER_HOST. */
  readonly swarmEndpoint: pulumi.Output<string>;
  /** Secret. A plain Swarm has none. */
  readonly swarmCredentials?: pulumi.Output<Credentials>;
}

/** Throws every refusal. The function that it returns takes the spec with its host keys, and declares the resources. */
export async function planSwarm(context: SwarmContext): Promise<(pinned: Spec) => Promise<SwarmOutputs>> {
  const { spec, identity, run } = context;
  const layout = new Layout(spec);
  const survey = await new Survey(layout).probe(layout.core, run);
  await survey.probe(
    layout.hosts.filter((host) => needsProbe(survey, host, identity)),
    run,
  );
  const planned = plan(survey, identity);
  await guardEtcd(context, survey, planned);
  await checkedPayload(spec, swarmDeliveries(layout, planned));
  return (pinned) => {
    const same = new Survey(new Layout(pinned), survey.probes, survey.failures, survey.time);
    return declare({ ...context, spec: pinned }, same.layout, plan(same, identity));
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

async function declare(context: SwarmContext, layout: Layout, plan: Plan): Promise<SwarmOutputs> {
  const { name, spec, identity, parent, run } = context;
  const carriedOut = announce("Plan for the Swarm", summarize(plan), plan.warnings, parent);
  const payload = supplyPayload(spec, swarmDeliveries(layout, plan));
  const { tls, containers } = layout.settings;
  const authorities = tls ? stashAuthorities(`${name}-swarm-authorities`, parent) : undefined;
  const supplied = layout.spec.bundle ? [new LocalStep(`${name}-swarm-supply`, "supply", payload, { parent })] : [];
  const teardown = new Teardown(`${name}-swarm-teardown`, swarmTeardown(context, layout, plan), { parent });
  await carriedOut(teardown);
  const steps = declareSteps(context, layout, plan, { authorities, supplied, teardown });
  await carriedOut(...supplied, ...steps.map(({ step }) => step));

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
  await carriedOut(rollCall.step);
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
  await carriedOut(removal);
  return { swarmEndpoint, ...(swarmCredentials && { swarmCredentials }) };
}

/** What is declared before any host. */
interface Groundwork {
  readonly authorities?: pulumi.Output<Authorities>;
  readonly supplied: readonly pulumi.Resource[];
  readonly teardown: Teardown;
}

function declareSteps(
  { name, identity, parent }: SwarmContext,
  layout: Layout,
  plan: Plan,
  { authorities, supplied, teardown }: Groundwork,
): (HostPlan & { step: Step })[] {
  const declared = new Map<HostStep, Step>();
  const roleOf = ({ part, of, after: earlier }: HostStep): HostRole => {
    const { host, needsWork: needed, entry } = of;
    const named = (what: string): string => `${name}-swarm-${what}-${host.name}`;
    const after: pulumi.Resource[] = earlier.flatMap((step) => declared.get(step) ?? []);
    const args = { ...of, layout, clusterId: identity.id, needed, after, authorities, etcd: plan.etcd };
    if (part === "engine") {
      const leave = new Leave(
        named("leave"),
        { host, part: "swarm", teardown },
        { parent, retainOnDelete: !!entry.retain },
      );
      after.unshift(leave, ...supplied);
    }
    const Kind = { engine: Engine, etcd: EtcdMember, join: SwarmJoin, manager: SwarmManager }[part];
    return new Kind(named(part), args, { parent });
  };
  for (const each of hostSteps(layout, plan.hosts)) declared.set(each, roleOf(each).step);
  return [...declared].map(([{ of }, step]) => ({ ...of, step }));
}
