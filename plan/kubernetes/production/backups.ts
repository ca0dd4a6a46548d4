/** When the control planes take backups, and whether the newest is overdue. */
import { CronExpressionParser } from "cron-parser";
import { keyIdOf } from "../../../config/production/control-plane";
import type { Spec } from "../../../config/spec";
import type { Roster } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import type { Owner } from "../../membership/types";

const DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const GRACE_MS = 3600_000;

/** The schedule as values of systemd's OnCalendar. If it names both days and weekdays, cron takes either. */
export function calendarsOf(schedule: string): string[] {
  const { minute, hour, dayOfMonth, month, dayOfWeek } = CronExpressionParser.parse(schedule).fields;
  const list = ({ values, isWildcard }: { values: readonly unknown[]; isWildcard: boolean }): string =>
    isWildcard ? "*" : values.join(",");
  const on = (days: string): string => `*-${list(month)}-${days} ${list(hour)}:${list(minute)}:00 UTC`;
  const weekdays = [...new Set(dayOfWeek.values.map((day) => DAYS[Number(day) % 7]))].join(",");
  return [
    ...(dayOfWeek.isWildcard || !dayOfMonth.isWildcard ? [on(list(dayOfMonth))] : []),
    ...(dayOfWeek.isWildcard ? [] : [`${weekdays} ${on("*")}`]),
  ];
}

/** An hour after the next was due, or sooner if three have been missed by then. */
export function isOverdue(schedule: string, newest: Date, now: Date): boolean {
  const times = CronExpressionParser.parse(schedule, { currentDate: newest, tz: "UTC" }).take(3);
  const [next = 0, , third = 0] = times.map((time) => time.getTime());
  return now.getTime() > Math.min(next + GRACE_MS, third);
}

/** Set if no backup has been taken with these settings: what to record in the roster once one has. */
export function backupDue({ spec, identity }: Owner, roster: Roster | undefined): string | undefined {
  const record =
    spec.backups && digest([identity.id, spec.backups.s3, spec.backups.recipient, keyIdOf(spec.kubernetes)]);
  return record === roster?.backups ? undefined : record;
}

export function* backupRefusals({ backups }: Spec): Generator<string> {
  for (const key of ["accessKey", "secretKey"] as const) {
    if (!backups || backups.s3[key]) continue;
    yield `backups.s3.${key}: is missing. Run: pulumi config set --secret --path muster:backups.s3.${key}`;
  }
}
