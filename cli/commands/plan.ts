import { Command } from "commander";
import { readHostList } from "../../config/load";
import { objectId, readManifests } from "../../config/manifests";
import { formatTaint } from "../../config/schema/names";
import { type HostSpec, nodesOf, type Spec } from "../../config/spec";
import { supportWarnings } from "../../config/releases/versions";
import { plan } from "../../plan/kubernetes";
import { wantedTaints } from "../../plan/kubernetes/nodes/scheduling";
import { summarize } from "../../plan/kubernetes/summary";
import type { Probe } from "../../survey/kubernetes";
import { table } from "./table";

export function planCommand(): Command {
  return new Command("plan")
    .description("show the Kubernetes cluster that `pulumi up` would build on blank hosts, without contacting any")
    .argument("<file>", "a host list, or a Pulumi.STACK.yaml")
    .action((file: string) => {
      const spec = readHostList(file);
      console.log(nodesOf(spec).length > 0 ? describePlan(spec) : `${file} lists no Kubernetes node.`);
    });
}

/** What the survey would say of a blank host that is fit to join. */
function supposedlyBlank({ name, internalAddress }: HostSpec): [string, Probe] {
  const fit = {
    machine: "x86_64",
    machineId: name,
    freeMiB: Infinity,
    clockOffset: 0,
    hasSystemd: true,
    hasPackageManager: true,
  };
  const blank = { routes: [], hasKubeletConf: false, hasEtcdData: false, selinuxEnforcing: false };
  return [name, { facts: { ...fit, ...blank, addresses: [internalAddress] } }];
}

function describePlan(spec: Spec): string {
  const manifests = readManifests(spec);
  const identity = { id: "", project: "", stack: "" };
  const planned = plan({ spec, manifests, identity }, { probes: new Map(nodesOf(spec).map(supposedlyBlank)) });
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
