import { isRunning } from "../../../plan/kubernetes/work";
import { initConfig } from "../../../plan/render/kubeadm";
import { namesOf } from "../../../plan/words";
import { declareScript, type Script } from "../../../ssh/script";
import type { Run } from "../run";
import { rosterField } from "../values";

const script = declareScript<
  { NODES: string[]; CLEANS_UP: boolean; READY_SECONDS: number } & Record<
    "ADDRESS" | "KUBEADM_CONFIG" | "FIELD",
    string
  >
>(__dirname, "kube-proxy.sh");

export function kubeProxyScript({ spec, plan }: Run): Script<never> {
  const NODES = namesOf(plan.nodes.filter(isRunning));
  const { ready } = spec.kubernetes.timeouts;
  const values = {
    ADDRESS: plan.primary.internalAddress,
    KUBEADM_CONFIG: initConfig(spec, plan.primary),
    FIELD: rosterField("settings", plan.kubeProxy?.settingsDuring ?? null),
    NODES,
    CLEANS_UP: !!plan.kubeProxy?.cleansUp,
    READY_SECONDS: ready,
  };
  return script(values, 300 + (ready + 60) * (NODES.length + 1));
}
