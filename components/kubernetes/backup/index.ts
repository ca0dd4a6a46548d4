/** The scripts of `muster backup` and `muster restore`. */
import { RESTORE_TAGS } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import { isWaived } from "../../../plan/kubernetes/nodes/waivers";
import { declareScript, type Script } from "../../../ssh/script";
import type { DownloadInputs, KubeadmInputs } from "../values";

export const backupScript = declareScript<DownloadInputs, "archive">(__dirname, "backup.sh", 1800);

type RestoreInputs = KubeadmInputs & Record<"ARCHIVE" | "IGNORED_ERRORS" | "UNFIT_TAG" | "FIT_TAG", string>;
const script = declareScript<RestoreInputs>(__dirname, "restore.sh", 1800);

export function restoreScript(spec: Spec, values: KubeadmInputs, ARCHIVE: string): Script {
  // kubeadm refuses a named check beside "all".
  const IGNORED_ERRORS = isWaived("all", spec) ? "all" : "DirAvailable--var-lib-etcd";
  return script({ ...values, ARCHIVE, IGNORED_ERRORS, UNFIT_TAG: RESTORE_TAGS.unfit, FIT_TAG: RESTORE_TAGS.fit });
}
