/** Expired certificates are renewed before the plan is made, since the cluster may not answer until then. */
import { objectId } from "../../config/objects";
import { etcdHostsOf, type HostSpec, isControlPlane, nodesOf, withVersion } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import { nodePlanner, primaryOf } from "./nodes";
import type { Plan, Wanted } from "./types";

export interface ExpiredCertificates {
  readonly controlPlanes: readonly HostSpec[];
  readonly kubelets: readonly HostSpec[];
  /** The control plane whose CA signs for the kubelets. */
  readonly signer: HostSpec;
  /** The version of the host's own kubeadm. The list may name a newer one. */
  readonly versionOn: (host: HostSpec) => string;
}

export function expiredCertificatesOf({ spec, identity }: Wanted, { probes }: Survey): ExpiredCertificates | undefined {
  const ownMembers = nodesOf(spec).filter(({ name }) => {
    const { mark, hasKubeletConf } = probes.get(name)?.facts ?? {};
    return hasKubeletConf && mark?.cluster === identity.id && mark.name === name && mark.join === "done";
  });
  const controlPlanes = ownMembers.filter(({ name }) => probes.get(name)?.expiry?.controlPlane);
  const kubelets = ownMembers.filter(({ name }) => probes.get(name)?.expiry?.kubelet);
  const versionOn = ({ name }: HostSpec): string => probes.get(name)?.expiry?.version ?? spec.kubernetes.version;
  const signer = ownMembers.find(isControlPlane);
  if (controlPlanes.length + kubelets.length === 0) return undefined;
  return signer && { controlPlanes, kubelets, signer, versionOn };
}

/** A plan with no work, for the preview of a cluster that cannot be asked. */
export function idlePlan(wanted: Wanted, survey: Survey): Plan {
  const { probes, etcd, cluster } = survey;
  const primary = primaryOf(wanted.spec, cluster?.primary ?? expiredCertificatesOf(wanted, survey)?.signer.name);
  const spec = withVersion(wanted.spec, probes.get(primary.name)?.expiry?.version);
  const planNode = nodePlanner({ ...wanted, spec }, { probes });
  const etcdHosts = etcdHostsOf(spec).filter(({ name }) => etcd?.get(name)?.facts?.mark);
  const unknown = { declared: "", doubt: "the cluster cannot be asked" };
  const live = cluster?.objects ?? new Map(wanted.manifests.objects.map((object) => [objectId(object), unknown]));
  return {
    spec,
    primary,
    nodes: nodesOf(spec).map((host) => ({ ...planNode(host, "keep"), podsDigest: undefined, proves: false })),
    etcd: { hosts: etcdHosts.map((host) => ({ host, action: "keep" })), removed: [] },
    removed: [],
    released: [],
    resets: [],
    objects: { live, deleted: [], replaced: [] },
    valueEdits: new Map(),
    adopting: false,
    protect: spec.protect ?? !!probes.get(primary.name)?.facts?.mark?.origin,
    needsAdmit: false,
    needsRollCall: false,
    warnings: [],
  };
}
