/** The steps that concern the whole cluster. Each runs on the plan's lead control plane. */
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { isControlPlane } from "../../config/spec";
import { releaseFor } from "../../config/releases/versions";
import { etcdctlArguments, etcdPrefix } from "../../plan/etcd/layout";
import { initConfig, type JoinCredentials } from "../../plan/render/kubeadm";
import { staleMembers } from "../../plan/etcd/stacked";
import { fixedSettings, networkRecord } from "../../plan/kubernetes/settings";
import type { NodePlan, Plan, Wanted } from "../../plan/kubernetes/types";
import type { Script, Values } from "../../ssh/script";
import type { DataObject } from "../../survey/kubernetes/objects/data";
import { entryKey, podsKey, ROSTER_FORMAT } from "../../survey/kubernetes/roster";
import { awaitedDaemonSets, networkValues } from "./admit/network";
import type { Node } from "./join";
import { contactFields } from "./reset";
import type { StepArgs } from "../runtime/step";
import { downloadValues, kubeadmValues, markValues, nodeToDrop, rosterField } from "./values";

export function onPrimary(
  { identity }: Wanted,
  { primary }: Plan,
  file: string,
  deadline: number,
  values: Values,
): Script {
  return { file: join(__dirname, file), deadline, values: { ...markValues(identity, primary), ...values } };
}

/** That of a cluster that is being adopted gets its ID from the roll call. */
function emptyRoster({ spec, manifests, identity }: Wanted, { adopting }: Plan): string {
  const origin = adopting
    ? { network: networkRecord(spec, manifests), inherited: String(!!spec.inherited) }
    : { cluster: identity.id };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "muster-roster", namespace: "kube-system" },
    data: { format: ROSTER_FORMAT, ...origin, settings: JSON.stringify(fixedSettings(spec)) },
  });
}

const names = (nodes: readonly NodePlan[]): string[] => nodes.map(({ host }) => host.name);

/** It runs once in a stack's life, so a cluster never gets a second CA. */
export function init(wanted: Wanted, plan: Plan): StepArgs {
  const facts = plan.nodes.find(({ host }) => host === plan.primary)?.facts;
  return {
    host: plan.primary,
    title: ["init", plan.primary.name, wanted.spec.kubernetes.version],
    needed: plan.nodes.some(({ action }) => action === "init"),
    once: true,
    script: () =>
      onPrimary(wanted, plan, "init/init.sh", 1800, {
        ...kubeadmValues(wanted, { host: plan.primary, facts }),
        ...downloadValues(wanted.spec, facts),
        EXTERNAL_ETCD: etcdctlArguments(wanted.spec),
        ETCD_PREFIX: etcdPrefix(wanted.spec),
        KUBEADM_CONFIG: initConfig(wanted.spec, plan.primary, { facts }),
        ROSTER: emptyRoster(wanted, plan),
      }),
  };
}

export function admit(wanted: Wanted, plan: Plan, { token, certificateKey }: JoinCredentials): StepArgs {
  const { spec } = wanted;
  const joiners = plan.nodes.filter(({ action }) => action === "join");
  const newControlPlane = joiners.some(({ host }) => isControlPlane(host));
  const script = (): Script =>
    onPrimary(wanted, plan, "admit/admit.sh", 900, {
      ROSTER: emptyRoster(wanted, plan),
      STALE: staleMembers(plan).map(nodeToDrop),
      JOINING: plan.nodes
        .filter(({ action }) => action === "join" || action === "init")
        .flatMap(({ host, entry }) => [
          rosterField(entryKey(host.name), { ...entry, state: "joining" }),
          rosterField(podsKey(host.name), null),
        ]),
      CONTACTS: contactFields(wanted, plan).early,
      TOKEN: joiners.length > 0 && token,
      CERTIFICATES_CONFIG: newControlPlane && initConfig(spec, plan.primary, { certificateKey }),
      ...networkValues(wanted, plan),
    });
  return { host: plan.primary, title: ["admit"], needed: plan.needsAdmit, script };
}

export function rollCall(wanted: Wanted, plan: Plan, nodes: readonly Node[]): StepArgs {
  const { version, network, timeouts } = wanted.spec.kubernetes;
  const edits = (kind: "labelEdits" | "taintEdits"): string[] =>
    plan.nodes.filter((node) => node[kind].length > 0).map((node) => [node.host.name, ...node[kind]].join(" "));
  const leaving = plan.removed.length > 0 ? timeouts.ready + (timeouts.drain + 120) * plan.removed.length : 0;
  const { emptyPaths } = plan.objects;
  const contacts = contactFields(wanted, plan);
  const notes = [...contacts.early, ...(emptyPaths ? [rosterField("empty-paths", emptyPaths)] : [])];
  const script = (failures: readonly (string | undefined)[]): Script =>
    onPrimary(wanted, plan, "roll-call/roll-call.sh", 900 + timeouts.ready + leaving, {
      WANTED: plan.nodes
        .filter(({ action }) => action !== "hold")
        .map(({ host }) => `${host.name} ${host.internalAddress}`),
      AWAITED: names(plan.nodes.filter(({ awaited }) => awaited)),
      API_SERVERS: names(plan.nodes.filter(({ host, awaited }) => awaited && isControlPlane(host))),
      FAILED: nodes.flatMap(({ hostName }, index) => (failures[index] ? [`${hostName} ${failures[index]}`] : [])),
      LABELS: edits("labelEdits"),
      TAINTS: edits("taintEdits"),
      CORDONED: names(plan.nodes.filter(({ uncordons }) => uncordons)),
      NOTES: notes,
      ENTRIES: plan.nodes.map(({ host, entry }) => `${host.name} ${rosterField(entryKey(host.name), entry)}`),
      LEAVING: plan.removed.map(nodeToDrop),
      CLOSING: [
        ...contacts.late,
        ...plan.released.flatMap((name) => [entryKey(name), podsKey(name)].map((key) => rosterField(key, null))),
        ...(plan.adopting ? [rosterField("cluster", wanted.identity.id), rosterField("adopted", "true")] : []),
      ],
      READY_SECONDS: timeouts.ready,
      DRAIN_SECONDS: timeouts.drain,
      DRAIN_FLAG: releaseFor(version).drainFlag,
      NO_NETWORK: network === "none",
    });
  return {
    host: plan.primary,
    title: ["roll-call"],
    needed: plan.needsRollCall || notes.length > 0,
    script: () => pulumi.all(nodes.map(({ failure }) => failure)).apply(script),
  };
}

/** Only what is created again in this run is waited for. The rest may be held by a pod that the engine deletes last. */
export function deleteObjects(wanted: Wanted, plan: Plan, which: "deleted" | "replaced"): StepArgs {
  // A volume cannot go while its claim exists.
  const isVolume = ({ kind }: DataObject): number => Number(kind === "PersistentVolume");
  const objects = plan.objects[which].toSorted((a, b) => isVolume(a) - isVolume(b));
  const script = (): Script =>
    onPrimary(wanted, plan, "manifests/delete-objects.sh", 900 + 180 * objects.length, {
      OBJECTS: objects.map(({ kind, name, namespace = "" }) => `${kind} ${name} ${namespace}`),
      REPLACING: which === "replaced",
    });
  return { host: plan.primary, title: ["delete-objects"], needed: objects.length > 0, script };
}

/** It comes after the manifests, so that a broken DaemonSet never keeps its own repair from being applied. */
export function checkPods(wanted: Wanted, plan: Plan): StepArgs {
  const { network, timeouts } = wanted.spec.kubernetes;
  const nodes = plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined);
  const script = (): Script =>
    onPrimary(wanted, plan, "manifests/check-pods.sh", 900 + timeouts.ready * (nodes.length + 1), {
      NODES: names(nodes),
      DAEMONSETS: awaitedDaemonSets(wanted),
      FIELDS: nodes.map(({ host, podsDigest }) => rosterField(podsKey(host.name), podsDigest ?? null)),
      // A node that is down stalls a rollout, and nothing waits for such a node.
      ROLLED_OUT: plan.nodes.every(({ action }) => action !== "hold"),
      READY_SECONDS: timeouts.ready,
      NO_NETWORK: network === "none",
    });
  return { host: plan.primary, title: ["check-pods"], needed: nodes.length > 0, script };
}
