import type * as pulumi from "@pulumi/pulumi";
import { isHardened } from "../../../config/production/control-plane";
import { isControlPlane } from "../../../config/spec";
import type { StaleMember } from "../../../plan/kubernetes/types";
import { hasWork } from "../../../plan/kubernetes/work";
import { namesOf } from "../../../plan/words";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { entryKey, NETWORK_KEY, podsKey, UNFINISHED_KEY } from "../../../survey/kubernetes/roster";
import { Step } from "../../runtime/step";
import type { Node } from "../join";
import type { TrafficProof } from "../proof";
import { contactFields } from "../reset";
import { onPrimary, type Run } from "../run";
import { type AwaitInputs, type DrainInputs, drainValues, rosterField, valueFields } from "../values";

const rollCallScript = declareScript<
  AwaitInputs &
    DrainInputs & {
      /** The nodes whose own scripts, or whose proof of traffic, failed in this run. */
      FAILED: { name: string; message: string }[];
      EDITS: { name: string; verb: "label" | "taint"; arguments: readonly string[] }[];
      /** Those that an earlier run left cordoned. */
      CORDONED: string[];
      /** Fields of the roster: to record in any case, for each node that passes, and once all have passed. */
      NOTES: string[];
      ENTRIES: { name: string; field: string }[];
      CLOSING: string[];
      LEAVING: (StaleMember & { field: string })[];
      SNAPSHOT: boolean;
      /** Those to drain for maintenance. */
      RESTING: { name: string; address: string; field: string }[];
      /** Set if the address must lead to an API server, or else these control planes fail. */
      FLOATING: Optional;
      FLOATING_FOR: string[];
      /** Those whose kubelet must have a certificate of the cluster's CA. */
      SIGNED: string[];
      /** Set if a backup is taken: the roster's field for that. */
      BACKUP_FIELD: Optional;
    }
>(__dirname, "roll-call.sh");

const forgotten = (name: string): string =>
  [entryKey, podsKey].map((keyOf) => rosterField(keyOf(name), null)).join(",");

export function declareRollCall(run: Run, nodes: readonly Node[], proof: TrafficProof): Step {
  const { spec, identity, plan } = run;
  const { network, timeouts } = spec.kubernetes;
  const drains = plan.removed.length + plan.nodes.filter(({ drains }) => drains).length;
  const leaving = drains > 0 ? timeouts.ready + (timeouts.drain + 120) * drains : 0;
  const { emptyPaths } = plan.objects;
  const contacts = contactFields(run);
  const notes = [
    ...contacts.early,
    ...valueFields(plan),
    ...(plan.networkNote ? [rosterField(NETWORK_KEY, plan.networkNote)] : []),
    ...(emptyPaths ? [rosterField("empty-paths", emptyPaths)] : []),
    ...(plan.spec.inventoryReading ? [rosterField("reading", String(plan.spec.inventoryReading))] : []),
  ];
  const adopted = plan.adopting ? [rosterField("cluster", identity.id), rosterField("adopted", "true")] : [];
  const settings = [
    ...(plan.kubeProxy ? [rosterField("settings", plan.kubeProxy.settingsAfter)] : []),
    ...(plan.networkUpdate?.rollout ? [rosterField(UNFINISHED_KEY, null)] : []),
  ];
  const resting = plan.nodes.filter(({ drains }) => drains);
  const changed = plan.nodes.filter((node) => (hasWork(node) && node.awaited) || node.rollingUpdate);
  const present = plan.nodes.filter(({ action }) => action !== "hold");
  const edits = plan.nodes.flatMap(({ host: { name }, labelEdits, taintEdits }) => [
    { name, verb: "label" as const, arguments: labelEdits },
    { name, verb: "taint" as const, arguments: taintEdits },
  ]);
  const withFailures = (failures: Readonly<Record<string, string>>): Script =>
    rollCallScript(
      {
        ...drainValues(spec),
        ADDRESS: plan.primary.internalAddress,
        WANTED: present.map(({ host }) => ({ name: host.name, address: host.internalAddress })),
        AWAITED: namesOf(plan.nodes.filter(({ awaited }) => awaited)),
        API_SERVERS: namesOf(plan.nodes.filter(({ host, awaited }) => awaited && isControlPlane(host))),
        FAILED: Object.entries(failures).map(([name, message]) => ({ name, message })),
        EDITS: edits.filter((edit) => edit.arguments.length > 0),
        CORDONED: namesOf(plan.nodes.filter(({ uncordons }) => uncordons)),
        NOTES: notes,
        ENTRIES: plan.nodes.map(({ host: { name }, entry, proves }) => ({
          name,
          field: rosterField(entryKey(name), proves && plan.provesLate ? { ...entry, unproven: true } : entry),
        })),
        CLOSING: [...contacts.late, ...plan.released.map(forgotten), ...adopted, ...settings],
        LEAVING: plan.removed.map((node) => ({ ...node, field: forgotten(node.name) })),
        SNAPSHOT: plan.removed.some(({ hasEtcd }) => hasEtcd),
        RESTING: resting.map(({ host: { name, internalAddress }, entry }) => ({
          name,
          address: internalAddress,
          field: rosterField(entryKey(name), { ...entry, maintenance: true }),
        })),
        FLOATING: changed.some(({ host }) => isControlPlane(host)) && spec.kubernetes.virtualAddress,
        FLOATING_FOR: namesOf(changed.filter(({ host }) => isControlPlane(host))),
        SIGNED: isHardened(spec.kubernetes) ? namesOf(changed) : [],
        BACKUP_FIELD: plan.backup && rosterField("backups", plan.backup),
        NO_NETWORK: network === "none",
      },
      900 + 3 * timeouts.ready + leaving + (plan.backup ? 7200 : 0),
    );
  const script = (): pulumi.Output<Script> => proof.failures.apply(withFailures);
  const joins = nodes.map(({ joined }) => joined);
  return onPrimary(run, "roll-call", { needed: plan.needsRollCall || notes.length > 0, script }, [
    ...joins,
    proof.step,
  ]);
}
