/**
 * Takes the control planes to the listed key. No API server may write with a key before all can read it, and no key goes
 * before every Secret is rewritten. Their files alone tell whether that is done, so any interruption resumes.
 */
import { ENCRYPTION_CONFIG, keyIdOf } from "../../../config/production/control-plane";
import { describeHost, isControlPlane } from "../../../config/spec";
import { formatProviders, type Provider } from "../../../survey/kubernetes/encryption";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { isDown } from "../../etcd/stacked";
import { bringBack } from "../../membership/quorum";
import { nameList, namesOf } from "../../words";
import type { EncryptionPlan, NodePlan, RemovedNode, Wanted } from "../types";
import { isJoining, isRunning } from "../work";

const distinct = (providers: readonly Provider[]): Provider[] =>
  providers.filter((each, i) => providers.findIndex((other) => other?.name === each?.name) === i);

/** Whether a control plane with this file writes and reads with the listed key alone. Without a file it has no key. */
export function hasOnlyKey(providers: readonly Provider[] | undefined, keyId: string | undefined): boolean {
  const [first, ...others] = providers ?? [null];
  return others.length === 0 && first?.name === keyId;
}

export function planEncryption(
  { spec, identity, freshKey = "" }: Wanted,
  nodes: readonly NodePlan[],
  cluster: LiveCluster | undefined,
): EncryptionPlan | undefined {
  const keyId = keyIdOf(spec.kubernetes);
  const controlPlanes = nodes.filter(({ host, facts }) => isControlPlane(host) && facts);
  // A first run that failed may have left Secrets in a separate etcd, so its key is kept.
  const members = controlPlanes.filter((node) =>
    cluster ? !isJoining(node.action) : node.facts?.mark?.cluster === identity.id,
  );
  const known = members.flatMap(({ facts }) => facts?.encryption ?? []);
  const wanted = keyId ? (known.find((key) => key?.name === keyId) ?? { name: keyId, secret: freshKey }) : null;
  const final = formatProviders([wanted]);
  if (!cluster || members.every(({ facts }) => hasOnlyKey(facts?.encryption, keyId))) {
    return keyId ? { keyId, final, phases: [] } : undefined;
  }
  const writingWith = (first: Provider): string => formatProviders(distinct([first, wanted, ...known, null]));
  const phase = (fileOf: (node: NodePlan) => string): Map<string, string> =>
    new Map(members.map((node) => [node.host.name, fileOf(node)]));
  const phases = [
    phase(({ facts }) => writingWith(facts?.encryption?.[0] ?? null)),
    phase(() => writingWith(wanted)),
    phase(() => final),
  ];
  return { keyId, final, phases, former: known.find((key) => key && key.name !== keyId)?.name };
}

/** A running API server may be all that can still read the Secrets, so no run may give it another key or restart it. */
function* lostKeyRefusals(nodes: readonly NodePlan[]): Generator<string> {
  const users = nodes.filter(({ action, facts }) => !isJoining(action) && facts?.encryptionFlag === ENCRYPTION_CONFIG);
  const keys = users.flatMap(({ facts }) => facts?.encryption ?? []);
  const remedy = "Put the right one there, from another control plane or from pki/ in a backup.";
  if (users.length > 0 && keys.length === 0) yield `${nameList(users)}: ${ENCRYPTION_CONFIG} is gone. ${remedy}`;
  if (keys.some((key) => keys.some((other) => other?.name === key?.name && other?.secret !== key?.secret))) {
    yield `${nameList(users)}: ${ENCRYPTION_CONFIG} has different keys under one ID. ${remedy}`;
  }
}

export function* encryptionRefusals(
  plan: EncryptionPlan | undefined,
  nodes: readonly NodePlan[],
  removed: readonly RemovedNode[],
  cluster: LiveCluster | undefined,
): Generator<string> {
  yield* lostKeyRefusals(nodes);
  if (!plan?.phases.length) return;
  // Its API server may answer, but it would get no flag, and might not be started again.
  const isUnready = ({ host, action }: NodePlan): boolean => {
    const node = cluster?.nodes.get(host.name);
    return isControlPlane(host) && !isJoining(action) && (!node?.answers || node.status === "not-ready");
  };
  const down = namesOf(nodes.filter((node) => isDown(node) || isUnready(node)));
  if (down.length > 0) yield `kubernetes.encryptSecrets: every control plane must get the keys. ${bringBack(down)}`;
  for (const { name } of removed.filter(
    ({ name, up }) => up && cluster?.roster?.hosts.get(name)?.role === "control-plane",
  )) {
    yield `kubernetes.encryptSecrets: changes while the control plane ${name} is removed. Make one change, run pulumi up, and then make the other.`;
  }
  for (const { host, facts } of nodes.filter(isRunning)) {
    if (!plan.keyId || !facts?.encryptionFlag || facts.encryptionFlag === ENCRYPTION_CONFIG) continue;
    yield `${describeHost(host)}: encrypts with ${facts.encryptionFlag}, whose keys Muster does not take over. Keep that flag, or decrypt the Secrets and remove it first.`;
  }
}
