import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { isControlPlane } from "../../config/spec";
import { supportWarnings } from "../../config/releases/versions";
import { installingNodes, kubernetesDeliveries } from "../../plan/bundle";
import { operatorEndpoint } from "../../plan/kubernetes/endpoint";
import { exportedKubeconfig, type JoinCredentials } from "../../plan/render/kubeadm";
import { onlyInState } from "../../plan/membership/removal";
import { summarize } from "../../plan/kubernetes/summary";
import type { Plan, Wanted } from "../../plan/kubernetes/types";
import type { Runner } from "../../ssh/run";
import * as steps from "./cluster-steps";
import { declareEtcd } from "../etcd";
import { EtcdScripts } from "../etcd/scripts";
import { Host } from "./prepare";
import { unknownOutput } from "../inputs";
import { assertRun } from "../runtime/left-out";
import { LocalStep } from "../runtime/local-step";
import { inform, warn } from "../runtime/log";
import { declareManifests } from "./manifests";
import { ControlPlane, type Node, Worker } from "./join";
import { Protection } from "../runtime/protection";
import { forgetInCluster, kubernetesTeardown } from "./reset";
import { Removal } from "../runtime/removal/removal";
import { Teardown } from "../runtime/removal/teardown";
import { Rollout } from "./rollout";
import { Step } from "../runtime/step";
import { supplyPayload, type SupplyPayload } from "./supply";
import { surveyAndPlan } from "./survey-and-plan";

/** Few enough that `kubeadm init` finds the engine free, and overlaps the workers' downloads. */
const PREPARED_AT_ONCE = 12;
/** Each join has the API server sign a certificate and start the node's pods. */
const JOINING_AT_ONCE = 8;

export interface KubernetesContext {
  readonly name: string;
  readonly wanted: Wanted;
  readonly parent: pulumi.Resource;
  readonly run: Runner;
  /** Whether the state has never held this cluster. */
  readonly firstRun?: boolean;
}

export interface KubernetesOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  /** Known once every step has passed. */
  readonly done: pulumi.Output<unknown>;
}

/** Surveys and plans, throwing every refusal. The function it returns declares the resources. */
export async function planKubernetes(context: KubernetesContext): Promise<() => Promise<KubernetesOutputs>> {
  const { plan, adminConf } = await surveyAndPlan(context);
  const etcd = new EtcdScripts({ ...context.wanted, spec: plan.spec }, plan.etcd);
  const wanted = { ...context.wanted, spec: plan.spec, etcdLogin: await etcd.login() };
  const payload = await supplyPayload(plan.spec, kubernetesDeliveries(plan.spec, installingNodes(plan), plan.etcd));
  return () => {
    const summary = summarize(plan);
    if (summary) inform(`Plan: ${summary}`, context.parent);
    const warnings = [...supportWarnings(plan.spec.kubernetes.version), ...plan.warnings];
    for (const { name } of plan.resets.filter(({ contact }) => !contact)) warnings.push(onlyInState(name));
    for (const warning of warnings) warn(warning, context.parent);
    return declare({ ...context, wanted }, plan, { etcd, liveConf: adminConf, payload });
  };
}

function newJoinCredentials(): JoinCredentials {
  const hex = (bytes: number): string => randomBytes(bytes).toString("hex");
  return { token: `${hex(3)}.${hex(8)}`, certificateKey: hex(32) };
}

/** What was made or learnt beside the plan. */
interface Groundwork {
  readonly etcd: EtcdScripts;
  /** The admin.conf of a cluster that exists. */
  readonly liveConf?: string;
  readonly payload?: SupplyPayload;
}

/** One run, in order: hosts and etcd, init, rollout, admit, control planes in turn, workers, roll call, removal, manifests, pod check. */
async function declare(
  context: KubernetesContext,
  plan: Plan,
  { etcd, liveConf, payload }: Groundwork,
): Promise<KubernetesOutputs> {
  const { name, wanted, parent } = context;
  const { spec, identity } = wanted;
  const after = (...dependsOn: pulumi.Resource[]): pulumi.CustomResourceOptions => ({ parent, dependsOn });
  // With nothing announced, --target may be meant for a resource that is not Muster's.
  const carriedOut = summarize(plan) ? assertRun : () => undefined;
  const credentials = newJoinCredentials();
  const newTeardown = (...after: pulumi.Resource[]): Teardown =>
    new Teardown(`${name}-teardown`, { ...kubernetesTeardown(wanted, plan), after }, { parent });
  // What was running before is this stack's to destroy only once its adoption has succeeded.
  const early = plan.adopting || plan.nodes.some(({ action }) => action === "adopt") ? undefined : newTeardown();
  await carriedOut(early ? [early] : []);

  const supplied = spec.bundle ? [new LocalStep(`${name}-supply`, "supply", payload, { parent })] : [];
  const [preparing, joining] = [pLimit(PREPARED_AT_ONCE), pLimit(JOINING_AT_ONCE)];
  const controlPlanesFirst = plan.nodes.toSorted((a, b) => +isControlPlane(b.host) - +isControlPlane(a.host));
  const hosts = controlPlanesFirst.map((node) => {
    const args = { wanted, node, teardown: early, after: supplied, pace: preparing };
    return new Host(`${name}-${node.host.name}`, args, { parent });
  });
  const primary = hosts.filter(({ node }) => node.host === plan.primary).map(({ prepared }) => prepared);
  const { members, isUp: etcdIsUp } = declareEtcd(
    name,
    { wanted, scripts: etcd, teardown: early, after: supplied },
    parent,
  );
  const init = new Step(`${name}-init`, steps.init(wanted, plan), {
    ...after(...primary, ...etcdIsUp),
    // For a first run that fails before its Protection is made.
    protect: plan.protect,
  });
  const prepared = hosts.filter(({ node }) => node.rollingUpdate).map((host) => host.prepared);
  await carriedOut(prepared);
  const rollout = new Rollout(`${name}-rollout`, { wanted, plan }, after(init, ...prepared, ...etcdIsUp));
  const fromInit = (): pulumi.Output<string> => init.facts.apply((facts) => facts["admin-conf"] ?? "");
  const adminConf = plan.primary.pending
    ? unknownOutput()
    : liveConf === undefined
      ? fromInit()
      : rollout.adminConfAfter(liveConf);
  const admit = new Step(`${name}-admit`, steps.admit(wanted, plan, credentials), after(init, rollout, ...primary));
  await carriedOut([rollout, admit]);

  const nodes: Node[] = [];
  let previous: pulumi.Resource = admit;
  for (const host of hosts) {
    const Kind = isControlPlane(host.node.host) ? ControlPlane : Worker;
    // adminConf comes from init or the rollout. Naming both in every run spares the engine a state write for each host.
    const before = [init, rollout, admit, previous];
    // Workers that hold every place would wait for ever on a control plane that needed one.
    const args = { wanted, host, credentials, adminConf, after: before, pace: Kind === Worker ? joining : undefined };
    const node: Node = new Kind(`${name}-${host.node.host.name}`, args, { parent });
    if (node instanceof ControlPlane) previous = node.joined;
    nodes.push(node);
  }
  const joins = nodes.map(({ joined }) => joined);
  const setUp = [...hosts.map((host) => host.prepared), ...members.map(({ joined }) => joined), ...etcdIsUp];
  await carriedOut([...supplied, ...setUp, ...joins]);
  const rollCall = new Step(`${name}-roll-call`, steps.rollCall(wanted, plan, nodes), after(...joins));
  await carriedOut([rollCall]);

  const teardown = early ?? newTeardown(rollCall);
  for (const host of [...hosts, ...members]) host.takeCharge(teardown, rollCall);
  const removing = { spec, resets: plan.resets, teardown, passed: rollCall.urn, forget: forgetInCluster(wanted, plan) };
  const removal = new Removal(`${name}-removal`, removing, after(rollCall));

  const endpoint = operatorEndpoint(spec, plan.primary);
  const kubeconfig = adminConf.apply((conf) =>
    exportedKubeconfig(conf, endpoint, `${identity.project}-${identity.stack}`),
  );
  const { objects, deletions } = await declareManifests(context, plan, { kubeconfig, init, rollCall });
  const checkPods = new Step(`${name}-check-pods`, steps.checkPods(wanted, plan), after(rollCall, ...objects));

  teardown.close([removal, ...deletions, checkPods]);
  new Protection(`${name}-protection`, parent, plan.protect);
  await carriedOut([teardown, removal, ...deletions, checkPods]);

  // A URN is known in previews too, and carries the dependency.
  return { kubeconfig: pulumi.all([kubeconfig, rollCall.urn]).apply(([text]) => text), done: checkPods.urn };
}
