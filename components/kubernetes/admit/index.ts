import { randomBytes } from "node:crypto";
import type * as pulumi from "@pulumi/pulumi";
import { builtInNetwork } from "../../../config/networks";
import { mirrorOf, networkUrl } from "../../../config/releases/downloads";
import { isControlPlane } from "../../../config/spec";
import { staleMembers } from "../../../plan/etcd/stacked";
import { siteServers } from "../../../plan/kubernetes/nodes/site-servers";
import { emptyRoster } from "../../../plan/kubernetes/settings";
import { initConfig, type JoinCredentials } from "../../../plan/render/kubeadm";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { entryKey, podsKey } from "../../../survey/kubernetes/roster";
import { Step } from "../../runtime/step";
import { contactFields } from "../reset";
import { onPrimary, type Run } from "../run";
import { type MarkInputs, markValues, rosterField, type StaleInputs } from "../values";

const admitScript = declareScript<
  MarkInputs &
    StaleInputs & {
      ROSTER: string;
      FIELDS: string[];
      TOKEN: Optional;
      /** Set if a control plane joins. */
      CERTIFICATES_CONFIG: Optional;
      /** Set if the pod network is applied: the roster's field for it. */
      NETWORK_RECORD: Optional;
      /** The operator's own manifest. Without one, NETWORK_URL is downloaded. */
      NETWORK_MANIFEST: Optional;
      SITE_SERVERS: string[];
    } & Record<"NETWORK" | "NETWORK_URL" | "PODS_CIDR" | "REGISTRY", Optional>
>(__dirname, "admit.sh");

export function newJoinCredentials(): JoinCredentials {
  const hex = (bytes: number): string => randomBytes(bytes).toString("hex");
  return { token: `${hex(3)}.${hex(8)}`, certificateKey: hex(32) };
}

export function declareAdmit(run: Run, { token, certificateKey }: JoinCredentials, after: pulumi.Resource[]): Step {
  const { spec, identity, manifests, plan } = run;
  const joiners = plan.nodes.filter(({ action }) => action === "join");
  const newControlPlane = joiners.some(({ host }) => isControlPlane(host));
  const joining = [...plan.nodes.filter(({ action }) => action === "init"), ...joiners].flatMap(({ host, entry }) => [
    rosterField(entryKey(host.name), { ...entry, state: "joining" }),
    rosterField(podsKey(host.name), null),
  ]);
  const script = (): Script =>
    admitScript({
      ...markValues(identity, plan.primary),
      ROSTER: emptyRoster(run, plan.adopting),
      STALE: staleMembers(plan),
      SNAPSHOT: newControlPlane,
      FIELDS: [...joining, ...contactFields(run).early],
      TOKEN: joiners.length > 0 && token,
      CERTIFICATES_CONFIG: newControlPlane && initConfig(spec, plan.primary, { certificateKey }),
      NETWORK_RECORD: plan.network && rosterField("network", plan.network),
      NETWORK_MANIFEST: plan.network && manifests.network.map((object) => JSON.stringify(object)).join("\n"),
      NETWORK: builtInNetwork(spec.kubernetes.network)?.name,
      NETWORK_URL: networkUrl(spec, mirrorOf(spec)),
      SITE_SERVERS: siteServers(spec),
      PODS_CIDR: spec.kubernetes.podsCidr,
      REGISTRY: spec.images.registry,
    });
  return onPrimary(run, "admit", { needed: plan.needsAdmit, script }, after);
}
