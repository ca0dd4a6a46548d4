/** What removals need to know of a Kubernetes cluster and its separate etcd. */
import { join } from "node:path";
import { etcdHostsOf, isControlPlane, nodesOf } from "../../config/spec";
import { API_PORT } from "../../plan/endpoint";
import { etcdUrl } from "../../plan/etcd-layout";
import { contactEdits } from "../../plan/membership/contacts";
import type { Plan, Wanted } from "../../plan/types";
import { contactKey } from "../../survey/roster";
import { markValues, rosterField } from "../values";
import type { RemovalArgs } from "./removal";
import type { TeardownArgs } from "./teardown";

export function kubernetesTeardown(wanted: Wanted): TeardownArgs {
  const [nodes, etcd] = [nodesOf(wanted.spec), etcdHostsOf(wanted.spec)];
  const controlPlanes = nodes.filter(isControlPlane);
  const apiServers = controlPlanes.map(({ internalAddress }) => `https://${internalAddress}:${API_PORT}`);
  return {
    wanted,
    groups: [
      { part: "kubernetes", hosts: nodes, peers: apiServers },
      { part: "etcd", hosts: etcd, peers: etcd.map((host) => etcdUrl(host)) },
    ],
    readers: new Map(controlPlanes.map(({ name, internalAddress }) => [name, internalAddress])),
  };
}

/** The roster's fields that bring its contacts up to date. */
export function contactFields(wanted: Wanted, { contacts, resets }: Plan): string[] {
  if (!contacts) return [];
  const listed = { kubernetes: nodesOf(wanted.spec), etcd: etcdHostsOf(wanted.spec) };
  return (["kubernetes", "etcd"] as const).flatMap((part) => {
    const own = resets.filter((reset) => reset.part === part);
    const edits = contactEdits(wanted, { listed: listed[part], contacts: contacts[part], resets: own });
    return [...edits].map(([name, contact]) => rosterField(contactKey(part, name), contact));
  });
}

export function forgetInCluster({ identity }: Wanted, { lead }: Plan): RemovalArgs["forget"] {
  return (resets) => {
    const FIELDS = resets.map(({ part, name }) => rosterField(contactKey(part, name), null));
    const script = {
      file: join(__dirname, "forget.sh"),
      deadline: 900,
      values: { ...markValues(identity, lead), FIELDS },
    };
    return { host: lead, script };
  };
}
