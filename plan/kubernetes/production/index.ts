/** What rules out the production settings, the pools, a maintenance or a reboot. */
import { isHardened } from "../../../config/production/control-plane";
import { describeHost, etcdHostsOf, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import { ADOPTED } from "../../../survey/kubernetes/roster";
import { isStacked } from "../../etcd/layout";
import { isDown } from "../../etcd/stacked";
import type { Findings } from "../../membership/types";
import { nameList } from "../../words";
import { movedFolderRefusals } from "../nodes/data-folders";
import { pooledSettings } from "../nodes/own-settings";
import type { NodePlan } from "../types";
import { backupRefusals } from "./backups";
import { virtualAddressChecks } from "./virtual-address";

/** Muster changes only what it set up, and the list must not claim more. */
function* adoptedRefusals(spec: Spec, nodes: readonly NodePlan[]): Generator<string> {
  const { kubernetes, backups, inherited } = spec;
  const keys = (["virtualAddress", "encryptSecrets", "audit", "oidc"] as const).filter((key) => kubernetes[key]);
  const paths = (isHardened(kubernetes) ? ["hardening"] : keys).map((key) => `kubernetes.${key}`);
  for (const path of inherited ? [...paths, ...(backups ? ["backups"] : [])] : []) {
    yield `${path}: a cluster that another tool built keeps its own control plane, so Muster cannot apply this. Delete it.`;
  }
  const hasOwn = ({ host }: NodePlan): boolean =>
    settingsOf(spec, host).files.length > 0 ||
    (["setup", "runtime", "config"] as const).some((kind) => pooledSettings(spec, kind, host));
  const adopted = nodes.filter((node) => node.entry.setup === ADOPTED && hasOwn(node));
  if (adopted.length > 0 && !(inherited && paths.length > 0)) {
    yield `${nameList(adopted)}: were adopted with their own set-up, which files and a pool's settings do not reach. Give those to other nodes, or remove each and add it back.`;
  }
}

function quorumChecks(spec: Spec, nodes: readonly NodePlan[]): Findings {
  const controlPlanes = nodes.filter(({ host }) => isControlPlane(host));
  const needed = isStacked(spec) ? Math.floor(controlPlanes.length / 2) + 1 : 1;
  const up = controlPlanes.filter((node) => !isDown(node)).length;
  const refusals = controlPlanes
    .filter(({ drains }) => drains && up < needed)
    .map(
      ({ host }) =>
        `${describeHost(host)}: in maintenance it would leave ${up} of ${controlPlanes.length} control planes, and the cluster needs ${needed}. Bring the others back, or add some first.`,
    );
  const pauses = controlPlanes.length <= needed && controlPlanes.some(({ reboots }) => reboots);
  const warning = `${nameList(controlPlanes)}: the API is down while one reboots, since no control plane is spare. Pods on other nodes keep running.`;
  return { refusals, warnings: pauses ? [warning] : [] };
}

function* separateEtcdRefusals(spec: Spec, nodes: readonly NodePlan[], { etcd }: Survey): Generator<string> {
  const members = spec.inherited?.etcd ? spec.hosts.filter(({ roles }) => roles.includes("etcd")) : etcdHostsOf(spec);
  const up = members.filter(({ name, maintenance }) => !maintenance && !etcd?.get(name)?.fault).length;
  for (const { host, drains, reboots } of nodes.filter((node) => members.includes(node.host))) {
    if (drains && up <= members.length / 2) {
      yield `${describeHost(host)}: in maintenance it would leave ${up} of ${members.length} etcd members, which is no quorum. Bring the others back first.`;
    }
    if (reboots && spec.inherited && !isControlPlane(host)) {
      yield `${describeHost(host)}: is a worker with a member of an etcd that is in your care, so Muster cannot tell when a reboot is safe. Delete system.reboot.`;
    }
  }
}

export function productionChecks(spec: Spec, nodes: readonly NodePlan[], survey: Survey): Findings[] {
  const refusals = [
    ...adoptedRefusals(spec, nodes),
    ...backupRefusals(spec),
    ...movedFolderRefusals(spec, nodes),
    ...separateEtcdRefusals(spec, nodes, survey),
  ];
  return [{ refusals, warnings: [] }, quorumChecks(spec, nodes), virtualAddressChecks(spec, nodes, survey)];
}
