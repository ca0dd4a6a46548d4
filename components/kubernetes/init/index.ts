import type * as pulumi from "@pulumi/pulumi";
import { etcdctlArguments, etcdPrefix } from "../../../plan/etcd/layout";
import { emptyRoster } from "../../../plan/kubernetes/settings";
import { declareScript, type Script } from "../../../ssh/script";
import { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { type DownloadInputs, downloadValues, type KubeadmInputs, kubeadmValues } from "../values";

const initScript = declareScript<
  KubeadmInputs & DownloadInputs & { EXTERNAL_ETCD: string[]; ETCD_PREFIX: string; ROSTER: string },
  "admin-conf"
>(__dirname, "init.sh", 1800);

/** It runs once in a stack's life, so a cluster never gets a second CA. */
export function declareInit(run: Run, after: pulumi.Resource[]): Step {
  const { wanted, plan } = run;
  const { spec } = wanted;
  const facts = plan.nodes.find(({ host }) => host === plan.primary)?.facts;
  const script = (): Script<"admin-conf"> =>
    initScript({
      ...kubeadmValues(wanted, { host: plan.primary, facts }),
      ...downloadValues(spec, facts),
      EXTERNAL_ETCD: etcdctlArguments(spec),
      ETCD_PREFIX: etcdPrefix(spec),
      ROSTER: emptyRoster(wanted, plan.adopting),
    });
  const title = ["init", plan.primary.name, spec.kubernetes.version];
  const needed = plan.nodes.some(({ action }) => action === "init");
  // Protected itself, for a first run that fails before its Protection is made.
  return onPrimary(run, "init", { title, needed, once: true, script }, after, plan.protect);
}
