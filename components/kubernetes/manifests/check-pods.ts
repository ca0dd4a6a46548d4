import type * as pulumi from "@pulumi/pulumi";
import { builtInNetwork } from "../../../config/networks";
import { isDaemonSet } from "../../../plan/kubernetes/nodes";
import { namesOf } from "../../../plan/words";
import { declareScript } from "../../../ssh/script";
import { podsKey } from "../../../survey/kubernetes/roster";
import { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { rosterField } from "../values";

const checkPodsScript = declareScript<{
  ADDRESS: string;
  NODES: string[];
  /** Each as NAMESPACE/NAME. */
  DAEMONSETS: string[];
  FIELDS: string[];
  /** Whether a pod must also come from its DaemonSet's newest template. */
  ROLLED_OUT: boolean;
  READY_SECONDS: number;
  NO_NETWORK: boolean;
}>(__dirname, "check-pods.sh");

/** It comes after the manifests, so that a broken DaemonSet never keeps its own repair from being applied. */
export function declarePodCheck(run: Run, after: pulumi.Resource[]): Step {
  const { wanted, plan } = run;
  const { network, timeouts } = wanted.spec.kubernetes;
  const nodes = plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined);
  const listed = [...wanted.manifests.network, ...wanted.manifests.objects]
    .filter(isDaemonSet)
    .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`);
  const values = {
    ADDRESS: plan.primary.internalAddress,
    NODES: namesOf(nodes),
    DAEMONSETS: ["kube-system/kube-proxy", builtInNetwork(network)?.daemonSet ?? [], listed].flat(),
    FIELDS: nodes.map(({ host, podsDigest }) => rosterField(podsKey(host.name), podsDigest ?? null)),
    // A node that is down stalls a rollout, and nothing waits for such a node.
    ROLLED_OUT: plan.nodes.every(({ action }) => action !== "hold"),
    READY_SECONDS: timeouts.ready,
    NO_NETWORK: network === "none",
  };
  const script = checkPodsScript(values, 900 + timeouts.ready * (nodes.length + 1));
  return onPrimary(run, "check-pods", { needed: nodes.length > 0, script }, after);
}
