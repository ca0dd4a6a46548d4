/** A classic Swarm on etcd: engines, then etcd, then joins and managers, the roll call, and the user's containers. */
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import type { Credentials } from "../../config/named-files";
import type { Spec } from "../../config/spec";
import { needsProbe, plan } from "../../plan/swarm";
import { swarmDeliveries } from "../../plan/swarm/deliveries";
import { type HostStep, hostSteps } from "../../plan/swarm/order";
import { abandonedEtcd } from "../../plan/swarm/removed-hosts";
import { summarize } from "../../plan/swarm/summary";
import type { Plan } from "../../plan/swarm/types";
import { Survey } from "../../survey/swarm";
import { surveyContainers } from "../../survey/swarm/containers";
import { Layout } from "../../survey/swarm/layout";
import { announce } from "../runtime/left-out";
import { haveSucceeded } from "../runtime/outcome";
import { Leave } from "../runtime/removal/leave";
import { declareRemoval } from "../runtime/removal/removal";
import { Teardown } from "../runtime/removal/teardown";
import { stash } from "../runtime/stash";
import { type Context, LocalStep, type Step } from "../runtime/step";
import { checkedPayload, supplyPayload } from "../supply";
import type { Containers } from "./containers";
import { Engine } from "./engine";
import { EtcdMember } from "./etcd";
import { SwarmJoin } from "./join";
import { SwarmManager } from "./manager";
import { swarmMembers } from "./reset";
import type { SwarmRun } from "./role";
import { RollCall } from "./roll-call";
import { stashAuthorities } from "./tls";

export { EtcdMember, SwarmJoin, SwarmManager };

const ROLES = { engine: Engine, etcd: EtcdMember, join: SwarmJoin, manager: SwarmManager };

type SwarmOutputs = { swarmEndpoint: pulumi.Output<string>; swarmCredentials?: pulumi.Output<Credentials> };

/** Like `planKubernetes`. */
export async function planSwarm(context: Context): Promise<(pinned: Spec) => Promise<SwarmOutputs>> {
  const { spec, identity, run } = context;
  const name = `${context.name}-swarm`;
  const layout = new Layout(spec);
  const survey = await new Survey(layout).probe(layout.core, run);
  await survey.probe(
    layout.hosts.filter((host) => needsProbe(survey, host, identity)),
    run,
  );
  const planned = plan(survey, identity);
  await guardEtcd({ ...context, name }, survey, planned);
  await checkedPayload(spec, swarmDeliveries(layout, planned));
  return (pinned) => {
    const same = new Survey(new Layout(pinned), survey.probes, survey.failures, survey.time);
    return declare({ ...context, name, spec: pinned, layout: same.layout, plan: plan(same, identity) });
  };
}

/** When the survey finds no etcd, only the state can tell that the stack has one elsewhere. */
async function guardEtcd({ name, spec, parent }: Context, survey: Survey, { etcd }: Plan): Promise<void> {
  const memory =
    etcd.founder && !spec.allowMassRemoval ? { ignoreChanges: ["input"] } : { replaceOnChanges: ["input"] };
  const listed = survey.layout.etcd.map((host) => host.name).join(" ");
  const earlier = await stash(`${name}-members`, listed, { parent, protect: false, ...memory });
  const problem = abandonedEtcd(survey, earlier.split(" "));
  if (problem) throw new MusterError(problem);
}

async function declare(swarm: SwarmRun): Promise<SwarmOutputs> {
  const { name, spec, identity, parent, layout, plan } = swarm;
  const carriedOut = announce("Plan for the Swarm", summarize(plan), plan.warnings, parent);
  const payload = supplyPayload(spec, swarmDeliveries(layout, plan));
  const authorities = layout.settings.tls ? stashAuthorities(`${name}-authorities`, parent) : undefined;
  const supplied = spec.bundle ? [new LocalStep(`${name}-supply`, "supply", payload, { parent })] : [];
  const teardown = new Teardown(swarm, swarmMembers(swarm));
  await carriedOut(teardown);

  const declared = new Map<HostStep, Step>();
  for (const each of hostSteps(layout, plan.hosts)) {
    const { host, needsWork: needed, entry } = each.of;
    const after: pulumi.Resource[] = each.after.flatMap((step) => declared.get(step) ?? []);
    if (each.part === "engine") {
      const opts = { parent, retainOnDelete: !!entry.retain };
      after.unshift(new Leave(`${name}-leave-${host.name}`, teardown, "swarm", host, opts), ...supplied);
    }
    const args = { ...each.of, layout, clusterId: identity.id, needed, after, authorities, etcd: plan.etcd };
    declared.set(each, new ROLES[each.part](`${name}-${each.part}-${host.name}`, args, { parent }).step);
  }
  swarm.timing.note("Swarm hosts", ...declared.values());
  await carriedOut(...supplied, ...declared.values());

  const work = [...declared].flatMap(([{ of }, step]) => (of.needsWork ? [{ host: of.host, step }] : []));
  const rollCall = new RollCall(swarm, work, [...declared.values()]);
  swarm.timing.note("Swarm roll call", rollCall.step);
  await carriedOut(rollCall.step);
  const removal = declareRemoval(teardown, rollCall.step, rollCall.passed);
  let containers: Containers | undefined;
  let before: string[] = [];
  const swarmEndpoint = rollCall.passed.apply(() => `tcp://${layout.managerAddress(plan.manager)}`);
  const swarmCredentials = authorities?.client;
  if (Object.keys(layout.settings.containers).length > 0) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- only a Swarm with containers pays for the SDK
    const { Containers } = require("./containers") as typeof import("./containers");
    // The provider calls the manager as soon as it knows the endpoint. In a preview, a step with work keeps it unknown.
    const waits = work.filter(({ host }) => host === plan.manager).map(({ step }) => step.stdout);
    const endpoint = pulumi.unsecret(pulumi.all(waits).apply(() => swarmEndpoint));
    if (!pulumi.runtime.isDryRun() && (await haveSucceeded([rollCall.step]))) {
      const found = await surveyContainers(layout, plan.manager, swarm.run);
      before = [...found.values()].flatMap((each) => each?.id ?? []);
    }
    containers = new Containers(swarm, rollCall.step, endpoint, swarmCredentials);
  }
  teardown.close(containers ? [removal, containers] : [removal], plan.protect);
  swarm.timing.note("Swarm resets", removal);
  await carriedOut(removal);
  await containers?.check(swarm, before);
  if (containers) swarm.timing.note("containers");
  return { swarmEndpoint, ...(swarmCredentials && { swarmCredentials }) };
}
