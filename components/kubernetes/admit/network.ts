/** The pod network's part of admit. Its source is fetched on a control plane, and edited or rendered here. */
import { writeFileSync } from "node:fs";
import { MusterError } from "../../../config/errors";
import { builtInNetwork, networkOptions } from "../../../config/networks";
import type { KubernetesObject } from "../../../config/objects";
import { located } from "../../../config/releases/downloads";
import { imagesIn } from "../../../config/releases/images";
import { networkObjects } from "../../../config/sources/network";
import { withStore } from "../../../config/sources/store";
import { merge } from "../../../config/text/tree";
import { missingImages } from "../../../plan/bundle";
import { digest } from "../../../plan/digest";
import { clusterEndpoint } from "../../../plan/kubernetes/endpoint";
import { isDaemonSet } from "../../../plan/kubernetes/nodes";
import { siteServers } from "../../../plan/kubernetes/nodes/site-servers";
import type { Plan } from "../../../plan/kubernetes/types";
import { isRunning } from "../../../plan/kubernetes/work";
import { namesOf } from "../../../plan/words";
import type { Runner } from "../../../ssh/run";
import { declareScript } from "../../../ssh/script";
import { clusterWideId, holdsData } from "../../../survey/kubernetes/objects/data";
import { NETWORK_KEY, UNFINISHED_KEY } from "../../../survey/kubernetes/roster";
import type { Run } from "../run";
import { rosterField } from "../values";

const fetchScript = declareScript<{ URL: string; SITE_SERVERS: string[] }, "source">(__dirname, "fetch-network.sh");

/** Empty unless the plan applies a network of Muster's. Without a bundle, the primary must have curl. */
export async function loadNetwork({ spec, primary, networkUpdate }: Plan, run: Runner): Promise<KubernetesObject[]> {
  const path = networkUpdate && builtInNetwork(networkUpdate.name)?.source(networkUpdate.record.version);
  if (!path) return [];
  const script = fetchScript({ URL: located(path, spec.downloads.mirror), SITE_SERVERS: siteServers(spec) });
  const { source } = spec.bundle === undefined ? await run(primary, script) : { source: "" };
  // A program's own `surveyWith` may know nothing of this script.
  if (source === undefined) return [];
  const objects = await withStore(spec, async (store) => {
    const file = await store(path, async (each) => writeFileSync(each, source, "base64"));
    return networkObjects(spec, file, clusterEndpoint(spec));
  });
  const missing = missingImages(spec, imagesIn(objects), networkUpdate.name);
  if (missing.length > 0) throw new MusterError(missing);
  return objects;
}

type Named = { namespace: string; name: string };

export type NetworkInputs = {
  /** Fields of the roster, for before and after. The second is empty unless the network is applied. */
  NETWORK_BEGUN: string[];
  NETWORK_FIELDS: string[];
  NETWORK_MANIFEST: string;
  /** Those on which it runs already, and restarts. */
  NODES: string[];
  DAEMONSETS: string[];
  DEPLOYMENTS: Named[];
  /** What it no longer has. Each name is KIND.GROUP/NAME. */
  DROPPED: Named[];
  READY_SECONDS: number;
  STAYS_READY_SECONDS: number;
  /** The wait for DaemonSets reads these. */
  DOWN: string[];
  NO_NETWORK: boolean;
};

const namedAs = ({ metadata }: KubernetesObject): Named => ({
  namespace: metadata.namespace ?? "default",
  name: metadata.name,
});
const isDeployment = ({ kind }: KubernetesObject): boolean => kind === "Deployment";

/** A pod with no probe is Ready for a moment before it crashes, and the rollout must not go on for that. */
const STAYS_READY_SECONDS = 10;

/** With a note that restarts its pods for a new ConfigMap, which they read only when they start. */
function readyToRollOut(objects: readonly KubernetesObject[]): object[] {
  const settings = digest(objects.filter(({ kind }) => kind === "ConfigMap").map(({ data }) => data));
  const note = { spec: { template: { metadata: { annotations: { "muster/settings": settings } } } } };
  return objects.map((object) => {
    if (isDaemonSet(object)) return merge({ spec: { minReadySeconds: STAYS_READY_SECONDS } }, object, note);
    return isDeployment(object) ? merge(object, note) : object;
  });
}

export function networkInputs({ spec, manifests, plan }: Run, objects: readonly KubernetesObject[]): NetworkInputs {
  const { kubernetes } = spec;
  const { record, rollout } = plan.networkUpdate ?? {};
  const ids = objects
    .filter((object) => !holdsData(object))
    .map((object) => [namedAs(object).namespace, clusterWideId(object)] as const);
  const own = rollout?.switches && builtInNetwork(kubernetes.network)?.ownObjects?.(networkOptions(kubernetes));
  const applied = plan.network ? [...manifests.network, ...readyToRollOut(objects), ...(own || [])] : [];
  return {
    NETWORK_BEGUN: rollout ? [rosterField(UNFINISHED_KEY, rollout.switches ? "switch" : "change")] : [],
    NETWORK_FIELDS: [
      ...(plan.network ? [rosterField("network", plan.network)] : []),
      ...(record ? [rosterField(NETWORK_KEY, { ...record, objects: ids })] : []),
    ],
    NETWORK_MANIFEST: applied.map((object) => JSON.stringify(object)).join("\n"),
    NODES: rollout ? namesOf(plan.nodes.filter(isRunning)) : [],
    DAEMONSETS: objects
      .filter(isDaemonSet)
      .map(namedAs)
      .map(({ namespace, name }) => `${namespace}/${name}`),
    DEPLOYMENTS: objects.filter(isDeployment).map(namedAs),
    DROPPED: (rollout?.former?.objects ?? [])
      .filter((id) => !ids.some((each) => each.join() === id.join()))
      .map(([namespace, name]) => ({ namespace, name })),
    READY_SECONDS: kubernetes.timeouts.ready,
    STAYS_READY_SECONDS,
    DOWN: [],
    NO_NETWORK: false,
  };
}
