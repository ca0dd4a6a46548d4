/** Certificates that have expired. They are renewed before the plan is made, since the cluster may not answer until then. */
import { objectId } from "../../config/manifests";
import { etcdHostsOf, type HostSpec, isControlPlane, nodesOf, withVersion } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import { nodePlanner } from "./nodes";
import type { Plan, Wanted } from "./types";

export interface Lapses {
  readonly controlPlanes: readonly HostSpec[];
  readonly kubelets: readonly HostSpec[];
  /** The control plane whose CA signs for the kubelets. */
  readonly signer: HostSpec;
  /** The version of a host's own kubeadm. The list may be a step ahead. */
  readonly versionOn: (host: HostSpec) => string;
}

/** Only among this stack's own members. */
export function lapsesOf({ spec, identity }: Wanted, { visits }: Survey): Lapses | undefined {
  const members = nodesOf(spec).filter(({ name }) => {
    const { mark, hasKubeletConf } = visits.get(name)?.facts ?? {};
    return hasKubeletConf && mark?.cluster === identity.id && mark.name === name && mark.join === "done";
  });
  const controlPlanes = members.filter(({ name }) => visits.get(name)?.lapse?.controlPlane);
  const kubelets = members.filter(({ name }) => visits.get(name)?.lapse?.kubelet);
  const versionOn = ({ name }: HostSpec): string => visits.get(name)?.lapse?.version ?? spec.kubernetes.version;
  const signer = members.find(isControlPlane);
  return signer && controlPlanes.length + kubelets.length > 0
    ? { controlPlanes, kubelets, signer, versionOn }
    : undefined;
}

/** What a preview shows of a cluster that it cannot ask: no work. */
export function idlePlan(wanted: Wanted, { visits, etcd, cluster }: Survey, lead: HostSpec): Plan {
  const spec = withVersion(wanted.spec, visits.get(lead.name)?.lapse?.version);
  const planNode = nodePlanner({ ...wanted, spec }, { visits });
  const etcdHosts = etcdHostsOf(spec).filter(({ name }) => etcd?.get(name)?.facts?.mark);
  const unknown = { declared: "", doubt: "the cluster cannot be asked" };
  const live = cluster?.objects ?? new Map(wanted.manifests.objects.map((object) => [objectId(object), unknown]));
  return {
    spec,
    lead,
    nodes: nodesOf(spec).map((host) => ({ ...planNode(host, "keep"), podsDigest: undefined })),
    etcd: { hosts: etcdHosts.map((host) => ({ host, action: "keep" })), leavers: [] },
    leavers: [],
    released: [],
    resets: [],
    objects: { live, deleted: [], replaced: [] },
    adopting: false,
    protect: spec.protect ?? !!visits.get(lead.name)?.facts?.mark?.origin,
    needsAdmit: false,
    needsRollCall: false,
    warnings: [],
  };
}
