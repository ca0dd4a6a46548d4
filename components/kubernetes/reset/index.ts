import { etcdHostsOf, isControlPlane, nodesOf } from "../../../config/spec";
import { etcdUrl } from "../../../plan/etcd/layout";
import { API_PORT } from "../../../plan/kubernetes/endpoint";
import { contactEdits } from "../../../plan/membership/contacts";
import { declareScript } from "../../../ssh/script";
import { contactKey } from "../../../survey/kubernetes/roster";
import type { Members } from "../../runtime/removal/teardown";
import type { Run } from "../run";
import { rosterField } from "../values";

const forgetScript = declareScript<{ ADDRESS: string; FIELDS: string[] }>(__dirname, "forget.sh");

export function kubernetesMembers({ spec, plan: { contacts, resets, primary } }: Run): Members {
  const [nodes, etcd] = [nodesOf(spec), etcdHostsOf(spec)];
  const controlPlanes = nodes.filter(isControlPlane);
  const apiServers = controlPlanes.map(({ internalAddress }) => `https://${internalAddress}:${API_PORT}`);
  const FIELDS = resets.map(({ part, name }) => rosterField(contactKey(part, name), null));
  return {
    groups: [
      { part: "kubernetes", hosts: nodes, contacts: contacts?.kubernetes, peers: apiServers },
      { part: "etcd", hosts: etcd, contacts: contacts?.etcd, peers: etcd.map((host) => etcdUrl(host)) },
    ],
    readers: new Map(controlPlanes.map(({ name, internalAddress }) => [name, internalAddress])),
    resets,
    forget: { host: primary, script: forgetScript({ ADDRESS: primary.internalAddress, FIELDS }) },
  };
}

/** Edits of the roster's contacts. A contact allows a reset, so an adopted host's is `late`: after the roll call. */
export function contactFields(run: Run): Record<"early" | "late", string[]> {
  const { nodes, adopting } = run.plan;
  const { groups, resets } = kubernetesMembers(run);
  const adopted = new Set(nodes.filter(({ action }) => action === "adopt").map(({ host }) => host.name));
  const fields = { early: [] as string[], late: [] as string[] };
  for (const { part, hosts, contacts } of groups) {
    if (!contacts) continue;
    const group = { listed: hosts, contacts, resets: resets.filter((each) => each.part === part) };
    for (const [name, contact] of contactEdits(run, group)) {
      fields[adopting || adopted.has(name) ? "late" : "early"].push(rosterField(contactKey(part, name), contact));
    }
  }
  return fields;
}
