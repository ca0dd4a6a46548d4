/** The newest backup in the bucket, as a control plane sees it. */
import { takenAt } from "../../config/production/backup-names";
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import { linesOf } from "../host/facts";

export interface BackupList {
  readonly newest?: Date;
  readonly fault?: string;
  /** On that host, whose clock names the backups. */
  readonly now: Date;
}

const script = declareScript<Record<never, never>, "names" | "fault" | "time">(__dirname, "backups.sh", 120);

export async function listBackups(primary: HostSpec, run: Runner): Promise<BackupList> {
  const { names, fault, time } = await run(primary, script({}));
  return { newest: takenAt(linesOf(names).at(-1)), fault, now: new Date(Number(time) * 1000) };
}
