import * as pulumi from "@pulumi/pulumi";
import { etcdHostsOf, type HostSpec, isControlPlane, namedVersion, nodesOf } from "../../config/spec";
import { plan as makePlan } from "../../plan/kubernetes";
import { idlePlan, expiredCertificatesOf } from "../../plan/kubernetes/expiry";
import { needsProbe } from "../../plan/kubernetes/nodes/action";
import type { Plan, Wanted } from "../../plan/kubernetes/types";
import { type Survey, survey as takeSurvey } from "../../survey/kubernetes";
import type { KubernetesContext } from "./index";
import { inform, warn } from "../runtime/log";
import { renewExpired } from "./renew-expired";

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
    return unasked(wanted, { probes: new Map() }, controlPlanes[0]);
  }
  const surveyNow = (): Promise<Survey> =>
    takeSurvey({
      nodes: nodesOf(spec).filter(({ pending }) => !pending),
      etcdHosts: etcdHostsOf(spec),
      objects: manifests.objects,
      findDeclared: manifests.empty.length > 0,
      version: namedVersion(spec),
      needsProbe: (host, cluster) => needsProbe(wanted, host, cluster),
      run,
    });
  let survey = await surveyNow();
  const expired = expiredCertificatesOf(wanted, survey);
  if (expired) {
    const names = new Set([...expired.controlPlanes, ...expired.kubelets].map(({ name }) => name));
    inform(`Plan: renew the expired certificates of ${[...names].join(", ")}, and then plan the rest`, parent);
    if (pulumi.runtime.isDryRun()) return unasked(wanted, survey, expired.signer);
    await renewExpired(wanted, expired, run);
    survey = await surveyNow();
  }
  return { plan: makePlan(wanted, survey), adminConf: survey.cluster?.adminConf };
}

/** A preview of a cluster that cannot be asked, such as one with expired certificates, shows no work. */
function unasked(wanted: Wanted, survey: Survey, controlPlane: HostSpec): Planned {
  const adminConf = survey.cluster?.adminConf ?? survey.probes.get(controlPlane.name)?.expiry?.adminConf ?? "";
  const primary = wanted.spec.hosts.find(({ name }) => name === survey.cluster?.primary) ?? controlPlane;
  return { plan: idlePlan(wanted, survey, primary), adminConf };
}
