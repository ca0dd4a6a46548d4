/** One run, in order. Each step has a folder, with its TypeScript beside its shell. */
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Manifests } from "../../config/manifests";
import type { KubernetesObject } from "../../config/objects";
import { supportWarnings } from "../../config/releases/versions";
import { type HostSpec, isControlPlane, type Spec } from "../../config/spec";
import { plan as makePlan } from "../../plan/kubernetes";
import { deliveriesOf } from "../../plan/kubernetes/deliveries";
import { detailsOf } from "../../plan/kubernetes/details";
import { operatorEndpoint } from "../../plan/kubernetes/endpoint";
import { expiredCertificatesOf, idlePlan } from "../../plan/kubernetes/expiry";
import { needsProbe } from "../../plan/kubernetes/nodes/action";
import { summarize } from "../../plan/kubernetes/summary";
import type { NodePlan, Plan, Wanted } from "../../plan/kubernetes/types";
import { isRunning } from "../../plan/kubernetes/work";
import { onlyInState } from "../../plan/membership/removal";
import { exportedKubeconfig } from "../../plan/render/kubeadm";
import { questionsOf, type Survey, survey as takeSurvey } from "../../survey/kubernetes";
import type { LiveCluster } from "../../survey/kubernetes/live-cluster";
import { declareEtcd } from "../etcd";
import { EtcdScripts } from "../etcd/scripts";
import { unknownOutput } from "../inputs";
import { inBulk } from "../runtime/in-bulk";
import { announce } from "../runtime/left-out";
import { warn } from "../runtime/log";
import { haveSucceeded } from "../runtime/outcome";
import { declareRemoval } from "../runtime/removal/removal";
import { Teardown } from "../runtime/removal/teardown";
import { type Context, LocalStep, type Step } from "../runtime/step";
import { checkedPayload, supplyPayload } from "../supply";
import { declareAdmit, newJoinCredentials } from "./admit";
import { loadNetwork } from "./admit/network";
import { declarePodCheck } from "./check-pods";
import { declareInit } from "./init";
import { withKubeadmCheck } from "./init/check-settings";
import { declareJoins } from "./join";
import { declareManifests } from "./manifests";
import { surveyListed } from "./manifests/listed";
import { declareHosts } from "./prepare";
import { findDrift } from "./prepare/drift";
import { declareProof, proveLate } from "./proof";
import { renewExpired } from "./renew-expired";
import { kubernetesMembers } from "./reset";
import { declareRollCall } from "./roll-call";
import { adminConfAfter, declareRollout } from "./rollout";
import type { Run } from "./run";
import { whileShowingRun } from "./run-sign";

interface KubernetesOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  /** Known once every step has passed. */
  readonly done: pulumi.Output<unknown>;
}

interface Planned {
  /** Whether the operator's machine must reach the API. */
  readonly needsApi: boolean;
  /** Declares the resources, given the spec with host keys. */
  readonly declare: (pinned: Spec) => Promise<KubernetesOutputs>;
}

/** Throws if the run is refused. `known` is what `knownManifests` gave. */
export async function planKubernetes(
  listed: Context,
  known: Manifests | undefined,
  firstRun: boolean,
): Promise<Planned> {
  const { run, parent, spec: given } = listed;
  const hasNoAddress = !firstRun && given.hosts.filter(isControlPlane).every(({ pending }) => pending);
  if (hasNoAddress)
    warn("No control plane's address is known yet, so this preview cannot show what pulumi up will do.", parent);
  let wanted!: Context & Wanted;
  let notes: Pick<Wanted, "freshKey" | "drift"> = { freshKey: randomBytes(32).toString("base64") };
  const surveyNow = async (): Promise<Survey> => {
    const found = await surveyListed(given, known, async (manifests): Promise<Survey> => {
      const probes = (host: HostSpec, cluster: LiveCluster): boolean =>
        needsProbe({ ...listed, ...notes, manifests }, host, cluster);
      return hasNoAddress
        ? { probes: new Map() }
        : takeSurvey({ ...questionsOf(given, manifests), needsProbe: probes, run });
    });
    wanted = { ...listed, ...notes, manifests: found.manifests };
    return found.survey;
  };

  // 1. Survey.
  let survey = await surveyNow();
  // 2. Renew expired certificates, since the cluster may not answer until then.
  const expired = expiredCertificatesOf(wanted, survey);
  if (expired) await renewExpired(wanted, expired);
  const cannotAsk = hasNoAddress || (expired && pulumi.runtime.isDryRun());
  if (expired && !cannotAsk) survey = await surveyNow();
  if (wanted.spec.system.repair && survey.cluster && !cannotAsk) {
    notes = { ...notes, drift: await findDrift(wanted.spec, survey.cluster, run) };
    if (notes.drift?.size) survey = await surveyNow();
  }
  survey = await withKubeadmCheck(wanted.spec, survey, run);
  // 3. Plan.
  const planFor = (spec: Spec): Plan => (cannotAsk ? idlePlan : makePlan)({ ...wanted, spec }, survey);
  const planned = planFor(wanted.spec);
  await checkedPayload(planned.spec, deliveriesOf(planned));
  // A blank host may lack curl until it is prepared.
  const network = survey.cluster || given.bundle ? await loadNetwork(planned, run) : undefined;

  const expiredConf = cannotAsk ? (survey.probes.get(planned.primary.name)?.expiry?.adminConf ?? "") : undefined;
  const declareAll: Planned["declare"] = async (pinned) => {
    const plan = planFor(pinned);
    const own = { ...wanted, spec: plan.spec, plan };
    const etcd = new EtcdScripts(own, plan.etcd);
    const whole = { ...own, etcdLogin: await etcd.login() };
    return whileShowingRun(whole, () => declare(whole, etcd, network, survey.cluster?.adminConf ?? expiredConf));
  };
  return { needsApi: wanted.manifests.objects.length > 0, declare: declareAll };
}

/** `loaded` is the pod network, if it could be loaded already. `liveConf` is the admin.conf of a cluster that exists. */
async function declare(
  run: Run,
  scripts: EtcdScripts,
  loaded?: KubernetesObject[],
  liveConf?: string,
): Promise<KubernetesOutputs> {
  const { name, parent, spec, identity, plan, timing } = run;
  const warnings = [...supportWarnings(spec.kubernetes.version), ...plan.warnings, ...onlyInState(plan.resets)];
  const carriedOut = announce("Plan", [summarize(plan), ...detailsOf(plan)].join("\n  "), warnings, parent);

  // 4. Declare the teardown first, so that a destroy can undo a failed run. An adoption must succeed before that.
  const members = kubernetesMembers(run);
  const adopting = plan.adopting || plan.nodes.some(({ action }) => action === "adopt");
  const early = adopting ? undefined : new Teardown(run, members);
  if (early) await carriedOut(early);

  // 5. Send a bundle's files, prepare the hosts, and start a separate etcd.
  const payload = supplyPayload(spec, deliveriesOf(plan));
  const supplied = spec.bundle ? [new LocalStep(`${name}-supply`, "supply", payload, { parent })] : [];
  const hosts = inBulk(() => declareHosts(run, early, supplied));
  const prepared = (which: (node: NodePlan) => unknown): Step[] =>
    hosts.filter(({ node }) => which(node)).map((host) => host.prepared);
  const primary = prepared(({ host }) => host === plan.primary);
  const etcd = declareEtcd(run, scripts, early, supplied);
  timing.note("hosts", ...prepared(() => true));
  timing.note("hosts", ...primary, ...etcd.isUp);

  // 6. Start the cluster, once its pod network is at hand.
  const canLoad = !loaded && !pulumi.runtime.isDryRun() && (await haveSucceeded(primary));
  const network = loaded ?? (canLoad ? await loadNetwork(plan, run.run) : []);
  const init = await declareInit(run, [...primary, ...etcd.isUp]);
  timing.note("init", init);

  // 7. Run the rolling update.
  const updating = prepared(({ rollingUpdate }) => rollingUpdate);
  await carriedOut(...updating);
  const rollout = declareRollout(run, [init, ...updating, ...etcd.isUp]);
  timing.note("rolling update", rollout);
  const fromInit = (): pulumi.Output<string> => init.facts<"admin-conf">().apply((facts) => facts["admin-conf"] ?? "");
  const adminConf = plan.primary.pending
    ? unknownOutput()
    : liveConf === undefined
      ? fromInit()
      : adminConfAfter(run, rollout, liveConf);

  // 8. Admit the new nodes, and apply the pod network.
  const credentials = newJoinCredentials();
  // Where it restarts, it may need a node's new images and ports.
  const reached = plan.networkUpdate?.rollout ? prepared(isRunning) : [];
  const admit = declareAdmit(run, credentials, network, [init, rollout, ...primary, ...reached]);
  timing.note(plan.network ? "pod network" : "admission", admit);
  await carriedOut(rollout, admit);

  // 9. Join them. They always depend on init and the rollout, since a changed dependency costs a state write per host.
  const nodes = inBulk(() => declareJoins(run, hosts, { credentials, adminConf, after: [init, rollout, admit] }));
  const joins = [...etcd.members, ...nodes].map(({ joined }) => joined);
  timing.note("joins", ...joins);
  await carriedOut(...supplied, ...prepared(() => true), ...etcd.isUp, ...joins);

  // 10. Prove that the nodes which joined or changed carry pod traffic, unless that must wait for the manifests.
  const proof = declareProof(run, nodes);
  if (!plan.provesLate) timing.note("traffic", proof.step);
  await carriedOut(proof.step);

  // 11. Call the roll, which also drains and deletes the removed nodes.
  const rollCall = declareRollCall(run, nodes, proof);
  timing.note(plan.removed.length > 0 ? "drains" : "roll call", rollCall);
  await carriedOut(rollCall);
  const teardown = early ?? new Teardown(run, members, [rollCall]);
  if (adopting) for (const host of [...hosts, ...etcd.members]) host.declareLeave(teardown, rollCall);

  // 12. Reset the removed hosts.
  const removal = declareRemoval(teardown, rollCall, rollCall.urn);
  timing.note("resets", removal);

  // 13. Apply the manifests, and wait for their pods.
  const [endpoint, context] = [operatorEndpoint(spec, plan.primary), `${identity.project}-${identity.stack}`];
  const kubeconfig = adminConf.apply((conf) => exportedKubeconfig(conf, endpoint, context));
  const { objects, deletions } = await declareManifests(run, kubeconfig, init, rollCall);
  timing.note("objects", ...objects, ...deletions);
  const trafficFaults = await proveLate(run, [rollCall, ...objects]);
  if (plan.provesLate) timing.note("traffic");
  const podCheck = declarePodCheck(run, [rollCall, ...objects], trafficFaults);
  timing.note("pods", podCheck);

  teardown.close([removal, ...deletions, podCheck], plan.protect);
  await carriedOut(teardown, removal, ...deletions, podCheck);
  // A URN is known in previews too, and carries the dependency.
  return { kubeconfig: pulumi.all([kubeconfig, rollCall.urn]).apply(([text]) => text), done: podCheck.urn };
}
