import { randomBytes } from "node:crypto";
import type * as pulumi from "@pulumi/pulumi";
import type { KubernetesObject } from "../../../config/objects";
import { isControlPlane } from "../../../config/spec";
import { staleMembers } from "../../../plan/etcd/stacked";
import { emptyRoster } from "../../../plan/kubernetes/settings";
import { initConfig, type JoinCredentials } from "../../../plan/render/kubeadm";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { entryKey, podsKey } from "../../../survey/kubernetes/roster";
import { Step } from "../../runtime/step";
import { contactFields } from "../reset";
import { onPrimary, type Run } from "../run";
import { type MarkInputs, markValues, rosterField, type StaleInputs } from "../values";
import { type NetworkInputs, networkInputs } from "./network";

const admitScript = declareScript<
  MarkInputs &
    NetworkInputs &
    StaleInputs & {
      ROSTER: string;
      FIELDS: string[];
      TOKEN: Optional;
      /** Set if a control plane joins. */
      CERTIFICATES_CONFIG: Optional;
    }
>(__dirname, "admit.sh");

export function newJoinCredentials(): JoinCredentials {
  const hex = (bytes: number): string => randomBytes(bytes).toString("hex");
  return { token: `${hex(3)}.${hex(8)}`, certificateKey: hex(32) };
}

/** `network` is what `loadNetwork` gave. */
export function declareAdmit(
  run: Run,
  { token, certificateKey }: JoinCredentials,
  network: readonly KubernetesObject[],
  after: pulumi.Resource[],
): Step {
  const { spec, identity, plan } = run;
  const joiners = plan.nodes.filter(({ action }) => action === "join");
  const newControlPlane = joiners.some(({ host }) => isControlPlane(host));
  const joining = [...plan.nodes.filter(({ action }) => action === "init"), ...joiners].flatMap(({ host, entry }) => [
    rosterField(entryKey(host.name), { ...entry, state: "joining" }),
    rosterField(podsKey(host.name), null),
  ]);
  const script = (): Script =>
    admitScript(
      {
        ...markValues(identity, plan.primary),
        ROSTER: emptyRoster(run, plan.adopting),
        STALE: staleMembers(plan),
        SNAPSHOT: newControlPlane,
        FIELDS: [...joining, ...contactFields(run).early],
        TOKEN: joiners.length > 0 && token,
        CERTIFICATES_CONFIG: newControlPlane && initConfig(spec, plan.primary, { certificateKey }),
        ...networkInputs(run, network),
      },
      900 + (plan.networkUpdate?.rollout ? spec.kubernetes.timeouts.ready * (plan.nodes.length + 3) : 0),
    );
  return onPrimary(run, "admit", { needed: plan.needsAdmit, script }, after);
}
