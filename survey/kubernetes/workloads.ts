import { type KubernetesObject, objectId } from "../../config/objects";
import type { Taint } from "../../config/schema/names";
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import { parseHealth } from "../etcd";
import { itemsOf } from "../host/facts";

export type Toleration = Partial<Taint> & { readonly operator?: string };

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

export interface NodeTerm {
  readonly matchExpressions?: readonly Requirement[];
  readonly matchFields?: readonly Requirement[];
}

export type NodeSelector = { readonly nodeSelectorTerms: readonly NodeTerm[] };

export interface PodSpec {
  readonly nodeName?: string;
  readonly nodeSelector?: Readonly<Record<string, string>>;
  readonly tolerations?: readonly Toleration[];
  readonly affinity?: { nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector } };
}

interface LiveDaemonSet {
  /** NAMESPACE/NAME. */
  readonly id: string;
  readonly template: PodSpec;
  /** Whether the pod is Ready, for each node that has one. */
  readonly pods: ReadonlyMap<string, boolean>;
}

export interface Workloads {
  readonly daemonSets: readonly LiveDaemonSet[];
  /** Deployments, StatefulSets and Jobs that lack pods or have failed, as KIND.GROUP/[NAMESPACE/]NAME. */
  readonly failing: readonly { readonly id: string; readonly fault: string }[];
  /** The pods of kube-system that should be Ready and are not, but for those of DaemonSets and Jobs. */
  readonly systemPods: readonly { readonly name: string; readonly node?: string; readonly reason: string }[];
  /** Whether each of etcd's endpoints is healthy. */
  readonly etcd: ReadonlyMap<string, boolean>;
}

interface Item {
  metadata: { name: string; namespace: string; uid: string; ownerReferences?: { uid: string }[] };
  spec: PodSpec & { template: { spec: PodSpec } };
  status?: { conditions?: { type: string; status: string }[] };
}

type Controller = KubernetesObject & {
  spec: { replicas?: number };
  status?: { readyReplicas?: number; conditions?: { type: string; status: string; reason?: string }[] };
};

function faultOf({ kind, spec: { replicas = 0 }, status = {} }: Controller): string | undefined {
  const { readyReplicas = 0, conditions = [] } = status;
  const failure = conditions.find(({ type, status, reason }) =>
    kind === "Job" ? type === "Failed" && status === "True" : reason === "ProgressDeadlineExceeded",
  );
  if (failure) return `has failed (${failure.reason})`;
  return readyReplicas < replicas ? `has ${readyReplicas} of ${replicas} pods Ready` : undefined;
}

type ContainerStatus = { state?: Record<string, { reason?: string }> };

interface Pod {
  metadata: {
    name: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    ownerReferences?: { kind: string }[];
  };
  spec: { nodeName?: string };
  status?: Item["status"] & { phase?: string; containerStatuses?: ContainerStatus[] };
}

function shouldRun({ metadata: { deletionTimestamp, labels = {}, ownerReferences = [] }, status }: Pod): boolean {
  const hasEnded = deletionTimestamp !== undefined || ["Succeeded", "Failed"].includes(status?.phase ?? "");
  return (
    !hasEnded &&
    !("muster/proof" in labels) &&
    !ownerReferences.some(({ kind }) => kind === "DaemonSet" || kind === "Job")
  );
}

function reasonOf({ status }: Pod): string {
  const states = (status?.containerStatuses ?? []).flatMap(({ state }) => Object.values(state ?? {}));
  return states.find(({ reason }) => reason)?.reason ?? (status?.phase === "Running" ? "not Ready" : "Pending");
}

const workloadsScript = declareScript<
  { ADDRESS: string },
  "daemon-sets" | "pods" | "controllers" | "system-pods" | "etcd"
>(__dirname, "workloads.sh", 120);

export async function surveyWorkloads(primary: HostSpec, run: Runner): Promise<Workloads> {
  const facts = await run(primary, workloadsScript({ ADDRESS: primary.internalAddress }));
  const isReady = ({ status }: Pick<Item, "status">): boolean =>
    status?.conditions?.find(({ type }) => type === "Ready")?.status === "True";
  const pods = itemsOf<Item>(facts.pods);
  return {
    daemonSets: itemsOf<Item>(facts["daemon-sets"]).map(({ metadata, spec }) => {
      const own = pods.filter((pod) => pod.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid));
      return {
        id: `${metadata.namespace}/${metadata.name}`,
        template: spec.template.spec,
        pods: new Map(own.map((pod) => [pod.spec.nodeName ?? "", isReady(pod)])),
      };
    }),
    failing: itemsOf<Controller>(facts.controllers).flatMap((each) => {
      const fault = faultOf(each);
      return fault ? [{ id: objectId(each), fault }] : [];
    }),
    systemPods: itemsOf<Pod>(facts["system-pods"])
      .filter((pod) => shouldRun(pod) && !isReady(pod))
      .map((pod) => ({ name: pod.metadata.name, node: pod.spec.nodeName, reason: reasonOf(pod) })),
    etcd: parseHealth(facts.etcd),
  };
}
