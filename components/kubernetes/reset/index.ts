/** What removals need to know of a Kubernetes cluster and its separate etcd. */
import { etcdHostsOf, isControlPlane, nodesOf } from "../../../config/spec";
import { etcdUrl } from "../../../plan/etcd/layout";
import { API_PORT } from "../../../plan/kubernetes/endpoint";
import type { Plan, Wanted } from "../../../plan/kubernetes/types";
import { contactEdits } from "../../../plan/membership/contacts";
import { declareScript, type Script } from "../../../ssh/script";
import { contactKey } from "../../../survey/kubernetes/roster";
import type { RemovalArgs, ResetFact, ResetInputs } from "../../runtime/removal/removal";
import type { TeardownArgs } from "../../runtime/removal/teardown";
import { type ClearNodeInputs, clearNodeValues, rosterField } from "../values";

export function kubernetesTeardown(wanted: Wanted, { contacts }: Plan): TeardownArgs {
  const [nodes, etcd] = [nodesOf(wanted.spec), etcdHostsOf(wanted.spec)];
  const controlPlanes = nodes.filter(isControlPlane);
  const apiServers = controlPlanes.map(({ internalAddress }) => `https://${internalAddress}:${API_PORT}`);
  return {
    wanted,
    groups: [
      { part: "kubernetes", hosts: nodes, contacts: contacts?.kubernetes, peers: apiServers },
      { part: "etcd", hosts: etcd, contacts: contacts?.etcd, peers: etcd.map((host) => etcdUrl(host)) },
    ],
    readers: new Map(controlPlanes.map(({ name, internalAddress }) => [name, internalAddress])),
  };
}

/**
 * The roster's fields that bring its contacts up to date. A contact allows a reset, so that of a host which is being
 * adopted is among the `late` ones, for when the roll call has passed.
 */
export function contactFields(
  wanted: Wanted,
  { contacts, resets, nodes, adopting }: Plan,
): Record<"early" | "late", string[]> {
  const fields = { early: [] as string[], late: [] as string[] };
  if (!contacts) return fields;
  const listed = { kubernetes: nodesOf(wanted.spec), etcd: etcdHostsOf(wanted.spec) };
  const adopted = new Set(nodes.filter(({ action }) => action === "adopt").map(({ host }) => host.name));
  for (const part of ["kubernetes", "etcd"] as const) {
    const group = {
      listed: listed[part],
      contacts: contacts[part],
      resets: resets.filter((each) => each.part === part),
    };
    for (const [name, contact] of contactEdits(wanted, group)) {
      fields[adopting || adopted.has(name) ? "late" : "early"].push(rosterField(contactKey(part, name), contact));
    }
  }
  return fields;
}

const forgetScript = declareScript<{ ADDRESS: string; FIELDS: string[] }>(__dirname, "forget.sh");

export function forgetInCluster({ primary }: Plan): RemovalArgs["forget"] {
  return (resets) => {
    const FIELDS = resets.map(({ part, name }) => rosterField(contactKey(part, name), null));
    return { host: primary, script: forgetScript({ ADDRESS: primary.internalAddress, FIELDS }) };
  };
}

const resetScript = declareScript<ResetInputs & ClearNodeInputs, ResetFact>(__dirname, "reset.sh");

export function resetNodeScript(values: ResetInputs): Script<ResetFact> {
  return resetScript({ ...values, ...clearNodeValues() });
}
