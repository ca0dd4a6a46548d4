/** One run, in order. Each step has a folder, with its TypeScript beside its shell. */
import * as pulumi from "@pulumi/pulumi";
import { supportWarnings } from "../../config/releases/versions";
import { isControlPlane, type Spec } from "../../config/spec";
import { plan as makePlan } from "../../plan/kubernetes";
import { deliveriesOf } from "../../plan/kubernetes/deliveries";
import { operatorEndpoint } from "../../plan/kubernetes/endpoint";
import { expiredCertificatesOf, idlePlan } from "../../plan/kubernetes/expiry";
import { needsProbe } from "../../plan/kubernetes/nodes/action";
import { summarize } from "../../plan/kubernetes/summary";
import type { NodePlan, Plan } from "../../plan/kubernetes/types";
import { onlyInState } from "../../plan/membership/removal";
import { exportedKubeconfig } from "../../plan/render/kubeadm";
import { questionsOf, type Survey, survey as takeSurvey } from "../../survey/kubernetes";
import { declareEtcd } from "../etcd";
import { EtcdScripts } from "../etcd/scripts";
import { unknownOutput } from "../inputs";
import { announce } from "../runtime/left-out";
import { LocalStep } from "../runtime/local-step";
import { warn } from "../runtime/log";
import { Protection } from "../runtime/protection";
import { Removal } from "../runtime/removal/removal";
import { Teardown } from "../runtime/removal/teardown";
import { Step } from "../runtime/step";
import { checkedPayload, supplyPayload } from "../supply";
import { declareAdmit, newJoinCredentials } from "./admit";
import { declareInit } from "./init";
import { declareJoins } from "./join";
import { declareManifests } from "./manifests";
import { declarePodCheck } from "./manifests/check-pods";
import { declareHosts } from "./prepare";
import { renewExpired } from "./renew-expired";
import { forgetInCluster, kubernetesTeardown } from "./reset";
import { declareRollCall } from "./roll-call";
import { Rollout } from "./rollout";
import type { KubernetesContext, Run } from "./run";

export interface KubernetesOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  /** Known once every step has passed. */
  readonly done: pulumi.Output<unknown>;
}

/** Throws every refusal. The function that it returns takes the spec with its host keys, and declares the resources. */
export async function planKubernetes(
  context: KubernetesContext,
  firstRun: boolean,
): Promise<(pinned: Spec) => Promise<KubernetesOutputs>> {
  const { wanted, run, parent } = context;
  const hasNoAddress = !firstRun && wanted.spec.hosts.filter(isControlPlane).every(({ pending }) => pending);
  if (hasNoAddress)
    warn("No control plane's address is known yet, so this preview cannot show what pulumi up will do.", parent);
  const questions = questionsOf(wanted.spec, wanted.manifests);
  const surveyNow = (): Promise<Survey> =>
    takeSurvey({ ...questions, needsProbe: (host, cluster) => needsProbe(wanted, host, cluster), run });

  // 1. Survey.
  let survey: Survey = hasNoAddress ? { probes: new Map() } : await surveyNow();
  // 2. Renew expired certificates, since the cluster may not answer until then.
  const expired = expiredCertificatesOf(wanted, survey);
  if (expired) await renewExpired(context, expired);
  const cannotAsk = hasNoAddress || (expired && pulumi.runtime.isDryRun());
  if (expired && !cannotAsk) survey = await surveyNow();
  // 3. Plan.
  const planFor = (spec: Spec): Plan => (cannotAsk ? idlePlan : makePlan)({ ...wanted, spec }, survey);
  const planned = planFor(wanted.spec);
  await checkedPayload(planned.spec, deliveriesOf(planned));

  const ofExpired = cannotAsk ? (survey.probes.get(planned.primary.name)?.expiry?.adminConf ?? "") : undefined;
  return async (pinned) => {
    const plan = planFor(pinned);
    const etcd = new EtcdScripts({ ...wanted, spec: plan.spec }, plan.etcd);
    const own = { ...wanted, spec: plan.spec, etcdLogin: await etcd.login() };
    return declare({ ...context, wanted: own, plan }, etcd, survey.cluster?.adminConf ?? ofExpired);
  };
}

/** `liveConf` is the admin.conf of a cluster that exists. */
async function declare(run: Run, scripts: EtcdScripts, liveConf?: string): Promise<KubernetesOutputs> {
  const { name, wanted, parent, plan } = run;
  const { spec, identity } = wanted;
  const warnings = [...supportWarnings(spec.kubernetes.version), ...plan.warnings, ...onlyInState(plan.resets)];
  const carriedOut = announce("Plan", summarize(plan), warnings, parent);

  // 4. What undoes a first run that fails. But a cluster is this stack's to destroy only once its adoption has succeeded.
  const newTeardown = (...after: pulumi.Resource[]): Teardown =>
    new Teardown(`${name}-teardown`, { ...kubernetesTeardown(wanted, plan), after }, { parent });
  const early = plan.adopting || plan.nodes.some(({ action }) => action === "adopt") ? undefined : newTeardown();
  if (early) await carriedOut(early);

  // 5. Send a bundle's files, prepare the hosts, and start a separate etcd.
  const payload = supplyPayload(spec, deliveriesOf(plan));
  const supplied = spec.bundle ? [new LocalStep(`${name}-supply`, "supply", payload, { parent })] : [];
  const hosts = declareHosts(run, { teardown: early, after: supplied });
  const prepared = (which: (node: NodePlan) => unknown): Step[] =>
    hosts.filter(({ node }) => which(node)).map((host) => host.prepared);
  const primary = prepared(({ host }) => host === plan.primary);
  const etcd = declareEtcd(name, { wanted, scripts, teardown: early, after: supplied }, parent);

  // 6. Start the cluster.
  const init = declareInit(run, [...primary, ...etcd.isUp]);

  // 7. Update the members, one after another.
  const updating = prepared(({ rollingUpdate }) => rollingUpdate);
  await carriedOut(...updating);
  const rollout = new Rollout(run, [init, ...updating, ...etcd.isUp]);
  const fromInit = (): pulumi.Output<string> => init.facts<"admin-conf">().apply((facts) => facts["admin-conf"] ?? "");
  const adminConf = plan.primary.pending
    ? unknownOutput()
    : liveConf === undefined
      ? fromInit()
      : rollout.adminConfAfter(liveConf);

  // 8. Admit the new nodes, and apply the pod network.
  const credentials = newJoinCredentials();
  const admit = declareAdmit(run, credentials, [init, rollout, ...primary]);
  await carriedOut(rollout, admit);

  // 9. Join them. adminConf comes from init or the rollout: naming both in every run spares a state write for each host.
  const nodes = declareJoins(run, hosts, { credentials, adminConf, after: [init, rollout, admit] });
  const joins = [...etcd.members, ...nodes].map(({ joined }) => joined);
  await carriedOut(...supplied, ...prepared(() => true), ...etcd.isUp, ...joins);

  // 10. Call the roll, which also drains and deletes the removed nodes.
  const rollCall = declareRollCall(run, nodes);
  await carriedOut(rollCall);
  const teardown = early ?? newTeardown(rollCall);
  for (const host of [...hosts, ...etcd.members]) host.takeCharge(teardown, rollCall);

  // 11. Reset the removed hosts.
  const removing = { spec, resets: plan.resets, teardown, passed: rollCall.urn, forget: forgetInCluster(plan) };
  const removal = new Removal(`${name}-removal`, removing, { parent, dependsOn: [rollCall] });

  // 12. Apply the manifests, and wait for their pods.
  const [endpoint, context] = [operatorEndpoint(spec, plan.primary), `${identity.project}-${identity.stack}`];
  const kubeconfig = adminConf.apply((conf) => exportedKubeconfig(conf, endpoint, context));
  const { objects, deletions } = await declareManifests(run, { kubeconfig, init, rollCall });
  const podCheck = declarePodCheck(run, [rollCall, ...objects]);

  teardown.close([removal, ...deletions, podCheck]);
  new Protection(`${name}-protection`, parent, plan.protect);
  await carriedOut(teardown, removal, ...deletions, podCheck);
  // A URN is known in previews too, and carries the dependency.
  return { kubeconfig: pulumi.all([kubeconfig, rollCall.urn]).apply(([text]) => text), done: podCheck.urn };
}
