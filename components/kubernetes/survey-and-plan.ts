import * as pulumi from "@pulumi/pulumi";
import { etcdHostsOf, type HostSpec, isControlPlane, namedVersion, nodesOf } from "../../config/spec";
import { plan as makePlan } from "../../plan/kubernetes";
import { idlePlan, lapsesOf } from "../../plan/kubernetes/expiry";
import { needsVisit } from "../../plan/kubernetes/nodes/action";
import type { Plan, Wanted } from "../../plan/kubernetes/types";
import { type Survey, survey as takeSurvey } from "../../survey/kubernetes";
import type { KubernetesContext } from "./index";
import { inform, warn } from "../runtime/log";
import { renewLapsed } from "./renew-expired";

export interface Planned {
  readonly plan: Plan;
  /** Unset for a cluster that this run builds. */
  readonly adminConf?: string;
}

/** Throws every refusal. */
export async function surveyAndPlan({ wanted, run, parent, firstRun }: KubernetesContext): Promise<Planned> {
  const { spec, manifests } = wanted;
  const controlPlanes = spec.hosts.filter(isControlPlane);
  if (!firstRun && controlPlanes[0] && controlPlanes.every(({ pending }) => pending)) {
    warn("No control plane's address is known yet, so this preview cannot show what pulumi up will do.", parent);
    return unasked(wanted, { visits: new Map() }, controlPlanes[0]);
  }
  const look = (): Promise<Survey> =>
    takeSurvey({
      nodes: nodesOf(spec).filter(({ pending }) => !pending),
      etcdHosts: etcdHostsOf(spec),
      objects: manifests.objects,
      findDeclared: manifests.empty.length > 0,
      version: namedVersion(spec),
      needsVisit: (host, cluster) => needsVisit(wanted, host, cluster),
      run,
    });
  let survey = await look();
  const lapses = lapsesOf(wanted, survey);
  if (lapses) {
    const names = new Set([...lapses.controlPlanes, ...lapses.kubelets].map(({ name }) => name));
    inform(`Plan: renew the expired certificates of ${[...names].join(", ")}, and then plan the rest`, parent);
    if (pulumi.runtime.isDryRun()) return unasked(wanted, survey, lapses.signer);
    await renewLapsed(wanted, lapses, run);
    survey = await look();
  }
  return { plan: makePlan(wanted, survey), adminConf: survey.cluster?.adminConf };
}

/** A preview of a cluster that cannot be asked, such as one with expired certificates, shows no work. */
function unasked(wanted: Wanted, survey: Survey, controlPlane: HostSpec): Planned {
  const adminConf = survey.cluster?.adminConf ?? survey.visits.get(controlPlane.name)?.lapse?.adminConf ?? "";
  const lead = wanted.spec.hosts.find(({ name }) => name === survey.cluster?.lead) ?? controlPlane;
  return { plan: idlePlan(wanted, survey, lead), adminConf };
}
