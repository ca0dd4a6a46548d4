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
  /** Whether each of etcd's endpoints is healthy. */
  readonly etcd: ReadonlyMap<string, boolean>;
}

interface Item {
  metadata: { name: string; namespace: string; uid: string; ownerReferences?: { uid: string }[] };
  spec: PodSpec & { template: { spec: PodSpec } };
  status?: { conditions?: { type: string; status: string }[] };
}

const workloadsScript = declareScript<{ ADDRESS: string }, "daemon-sets" | "pods" | "etcd">(
  __dirname,
  "workloads.sh",
  120,
);

export async function surveyWorkloads(primary: HostSpec, run: Runner): Promise<Workloads> {
  const facts = await run(primary, workloadsScript({ ADDRESS: primary.internalAddress }));
  const isReady = ({ status }: Item): boolean =>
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
    etcd: parseHealth(facts.etcd),
  };
}
