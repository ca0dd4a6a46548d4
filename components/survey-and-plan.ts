import * as pulumi from "@pulumi/pulumi";
import { objectId } from "../config/manifests";
import { etcdHostsOf, nodesOf } from "../config/spec";
import { plan as makePlan } from "../plan";
import { idlePlan, type Lapses, lapsesOf } from "../plan/lapses";
import { needsVisit } from "../plan/membership";
import type { Plan, Wanted } from "../plan/types";
import type { Runner } from "../ssh/run";
import { type Survey, survey as takeSurvey } from "../survey";
import type { LiveCluster } from "../survey/live-cluster";
import { renewLapsed } from "./renew-lapsed";

/** What the resources need to know of a cluster that exists. */
export type Known = Pick<LiveCluster, "adminConf" | "objects">;

/** Throws every refusal. */
export async function surveyAndPlan(
  wanted: Wanted,
  run: Runner,
  parent: pulumi.Resource,
): Promise<{ plan: Plan; known?: Known }> {
  const { spec, manifests } = wanted;
  const look = (): Promise<Survey> =>
    takeSurvey({
      nodes: nodesOf(spec).filter(({ pending }) => !pending),
      etcdHosts: etcdHostsOf(spec),
      objects: manifests.objects,
      needsVisit: (host, cluster) => needsVisit(wanted, host, cluster),
      run,
    });
  let survey = await look();
  const lapses = lapsesOf(wanted, survey);
  if (lapses) {
    const names = new Set([...lapses.controlPlanes, ...lapses.kubelets].map(({ name }) => name));
    void pulumi.log.info(
      `Plan: renew the expired certificates of ${[...names].join(", ")}, and then plan the rest`,
      parent,
    );
    if (pulumi.runtime.isDryRun()) return previewOfLapses(wanted, survey, lapses);
    await renewLapsed(wanted, lapses, run);
    survey = await look();
  }
  return { plan: makePlan(wanted, survey), known: survey.cluster };
}

/** The real plan is made only once they are renewed, so a preview shows no other work. */
function previewOfLapses(wanted: Wanted, survey: Survey, { signer }: Lapses): { plan: Plan; known: Known } {
  const unknown = { declared: "", doubt: "the cluster cannot be asked" };
  const objects = new Map(wanted.manifests.objects.map((object) => [objectId(object), unknown]));
  const adminConf = survey.cluster?.adminConf ?? survey.visits.get(signer.name)?.lapse?.adminConf ?? "";
  const lead = wanted.spec.hosts.find(({ name }) => name === survey.cluster?.lead) ?? signer;
  return { plan: idlePlan(wanted, survey, lead), known: survey.cluster ?? { adminConf, objects } };
}
