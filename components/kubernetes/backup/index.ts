/** The scripts of scheduled backups, `muster backup` and `muster restore`. */
import { posix } from "node:path";
import { RESTORE_TAGS } from "../../../config/releases/versions";
import type { HostSpec, Spec } from "../../../config/spec";
import { serverOf } from "../../../plan/kubernetes/nodes/site-servers";
import { emptyEtcdCheck, isWaived } from "../../../plan/kubernetes/nodes/waivers";
import { run } from "../../../ssh/run";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { upload } from "../../../ssh/upload";
import type { HostFacts } from "../../../survey/host/facts";
import { type DownloadInputs, downloadValues, type KubeadmInputs } from "../values";

type ArchiveInputs = DownloadInputs & {
  ADDRESS: string;
  RECIPIENT: Optional;
  /** JSON. Set if another tool built the cluster: how its nodes reach the API. */
  INHERITED: Optional;
};

const HOURS = 3600;

function archiveValues(spec: Spec, host: HostSpec, facts: HostFacts | undefined): ArchiveInputs {
  const { inherited, kubernetes, backups } = spec;
  return {
    ...downloadValues(spec, facts),
    ADDRESS: host.internalAddress,
    RECIPIENT: backups?.recipient,
    INHERITED: inherited && JSON.stringify({ endpoint: kubernetes.endpoint, hostsLine: inherited.hostsLine }),
  };
}

const byHand = declareScript<ArchiveInputs & { LOGIN: string }, "path" | "checksum">(__dirname, "backup.sh", 2 * HOURS);

export function backupScript(spec: Spec, host: HostSpec, facts: HostFacts | undefined): Script<"path" | "checksum"> {
  return byHand({ ...archiveValues(spec, host, facts), LOGIN: host.ssh.user });
}

const scheduled = declareScript<
  ArchiveInputs & { KEEP: number } & Record<"ENDPOINT" | "BUCKET" | "REGION" | "ACCESS_KEY" | "SECRET_KEY", Optional>
>(__dirname, "scheduled.sh");

export function scheduledBackupScript(
  spec: Spec,
  { s3, keep }: NonNullable<Spec["backups"]>,
  host: HostSpec,
  facts: HostFacts | undefined,
): Script {
  const values = archiveValues(spec, host, facts);
  return scheduled({
    ...values,
    SITE_SERVERS: [...values.SITE_SERVERS, serverOf(s3.endpoint)],
    ENDPOINT: s3.endpoint,
    BUCKET: posix.join(s3.bucket, s3.prefix ?? "").replace(/\/$/, ""),
    REGION: s3.region,
    ACCESS_KEY: s3.accessKey,
    SECRET_KEY: s3.secretKey,
    KEEP: keep,
  });
}

const inboxScript = declareScript<{ LOGIN: string }, "path">(__dirname, "inbox.sh");

/** Resolves to its path on the host, where the script that unpacks it deletes it. */
export async function sendArchive(host: HostSpec, from: string): Promise<string> {
  const { path: to = "" } = await run(host, inboxScript({ LOGIN: host.ssh.user }));
  await upload(host, [{ from, to }]);
  return to;
}

type RestoreInputs = KubeadmInputs & Record<"ARCHIVE" | "IGNORED_ERRORS" | "UNFIT_TAG" | "FIT_TAG", string>;
const script = declareScript<RestoreInputs>(__dirname, "restore.sh", HOURS);

export function restoreScript(spec: Spec, values: KubeadmInputs, ARCHIVE: string): Script {
  // kubeadm refuses a named check beside "all".
  const IGNORED_ERRORS = isWaived("all", spec) ? "all" : emptyEtcdCheck(spec);
  return script({ ...values, ARCHIVE, IGNORED_ERRORS, UNFIT_TAG: RESTORE_TAGS.unfit, FIT_TAG: RESTORE_TAGS.fit });
}
