import * as pulumi from "@pulumi/pulumi";
import { etcdctlArguments, etcdPrefix } from "../../../plan/etcd/layout";
import { emptyRoster } from "../../../plan/kubernetes/settings";
import { hasKubeadmSettings } from "../../../plan/kubernetes/settings/keys";
import { declareScript, type Script } from "../../../ssh/script";
import { haveSucceeded } from "../../runtime/outcome";
import { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { type DownloadInputs, downloadValues, type KubeadmInputs, kubeadmValues } from "../values";
import { refuseUnknownKeys } from "./check-settings";

const initScript = declareScript<
  KubeadmInputs & DownloadInputs & { EXTERNAL_ETCD: string[]; ETCD_PREFIX: string; ROSTER: string },
  "admin-conf"
>(__dirname, "init.sh", 1800);

/** It runs once in a stack's life, so a cluster never gets a second CA. */
export async function declareInit(run: Run, after: Step[]): Promise<Step> {
  const { spec, plan } = run;
  const facts = plan.nodes.find(({ host }) => host === plan.primary)?.facts;
  const script = (): Script<"admin-conf"> =>
    initScript({
      ...kubeadmValues(run, { host: plan.primary, facts }),
      ...downloadValues(spec, facts),
      EXTERNAL_ETCD: etcdctlArguments(spec),
      ETCD_PREFIX: etcdPrefix(spec),
      ROSTER: emptyRoster(run, plan.adopting),
    });
  const title = ["init", plan.primary.name, spec.kubernetes.version];
  const needed = plan.nodes.some(({ action }) => action === "init");
  if (needed && hasKubeadmSettings(spec) && !pulumi.runtime.isDryRun()) {
    const wasLeftOut = (await Promise.all(after.map(({ leftOut }) => leftOut))).some(Boolean);
    if (!wasLeftOut && (await haveSucceeded(after))) await refuseUnknownKeys(spec, plan.primary, run.run);
  }
  // It is protected too, in case a first run fails before the Protection exists.
  return onPrimary(run, "init", { title, needed, once: true, script, sendWith: run.sendWith }, after, plan.protect);
}
