import { Command } from "commander";
import { readHostList } from "../../config/load";
import { objectId } from "../../config/objects";
import { supportWarnings } from "../../config/releases/versions";
import { formatTaint } from "../../config/schema/names";
import { gatherManifests } from "../../config/sources";
import { type HostSpec, nodesOf, type Spec } from "../../config/spec";
import { plan } from "../../plan/kubernetes";
import { asFound } from "../../plan/kubernetes/inherited";
import { wantedTaints } from "../../plan/kubernetes/nodes/scheduling";
import { summarize } from "../../plan/kubernetes/summary";
import type { Runner } from "../../ssh/run";
import { blankHosts } from "../../survey/blank-hosts";
import { questionsOf, survey } from "../../survey/kubernetes";
import { ownerIn } from "../../survey/mark";
import { table } from "./table";

export const command = new Command("plan")
  .description("show the Kubernetes cluster that `pulumi up` would build on blank hosts, without contacting any")
  .argument("<file>", "a host list, or a Pulumi.STACK.yaml")
  .action(async (file: string) => {
    const spec = readHostList(file);
    console.log(nodesOf(spec).length > 0 ? await describePlan(spec) : `${file} lists no Kubernetes node.`);
  });

async function describePlan(spec: Spec): Promise<string> {
  const manifests = await gatherManifests(asFound(spec, undefined));
  const seen = await survey({ ...questionsOf(spec, manifests), needsProbe: () => true, run: blankHosts as Runner });
  const planned = plan({ spec, manifests, identity: ownerIn() }, seen);
  const { version, network, podsCidr, servicesCidr } = planned.spec.kubernetes;
  const describeNode = (host: HostSpec): string[] => {
    const labels = Object.entries(host.labels).map(([key, value]) => `label ${key}=${value}`);
    const taints = wantedTaints(host, version).map((taint) => `taint ${formatTaint(taint)}`);
    return ["", host.name, host.internalAddress, [...host.roles, ...labels, ...taints].join(", ")];
  };
  return [
    `Plan, if the hosts are blank: ${summarize(planned)}`,
    "",
    `Kubernetes ${version}, pod network ${typeof network === "string" ? network : network.manifest}, pods ${podsCidr}, services ${servicesCidr}`,
    table(planned.nodes.map(({ host }) => describeNode(host))),
    ...manifests.objects.map((object) => `  ${objectId(object)}`),
    ...[...spec.warnings, ...supportWarnings(version), ...planned.warnings].map((warning) => `warning: ${warning}`),
  ].join("\n");
}
