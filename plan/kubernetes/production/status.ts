/** How each production setting is doing, for `muster status`. */
import { AUDIT_LOGS, isHardened, keyIdOf } from "../../../config/production/control-plane";
import { isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { BackupList } from "../../../survey/kubernetes/backups";
import { currentDigests } from "../nodes/digests";
import { isOverdue } from "./backups";
import { hasOnlyKey } from "./encryption";
import { holdersOf, splitFault } from "./virtual-address";

export interface SettingStatus {
  readonly ok: boolean;
  readonly text: string;
}

const unless = (fault: string | false | undefined, text: string): SettingStatus => ({
  ok: !fault,
  text: fault || text,
});

function backupStatus(schedule: string, { newest, fault, now }: BackupList): SettingStatus {
  if (fault || !newest) return { ok: false, text: fault ?? "the bucket has none of this cluster. Run pulumi up" };
  const text = `the newest is of ${newest.toISOString().replace(".000", "")}`;
  const remedy = `See "journalctl -u muster-backup" on the control planes`;
  return unless(isOverdue(schedule, newest, now) && `overdue: ${text}. ${remedy}`, text);
}

/** By the path of each setting that is on. */
export function productionStatus(spec: Spec, survey: Survey, backups?: BackupList): Record<string, SettingStatus> {
  const { kubernetes } = spec;
  const { virtualAddress, audit, oidc } = kubernetes;
  const controlPlanes = spec.hosts.filter((host) => isControlPlane(host) && !host.maintenance);
  const lacking = (what: string, test: (host: (typeof controlPlanes)[number]) => boolean): string | false => {
    const names = controlPlanes
      .filter((host) => survey.probes.get(host.name)?.facts && test(host))
      .map(({ name }) => name);
    return names.length > 0 && `${what} ${names.join(", ")}`;
  };
  const stopped = (unit: string): string | false =>
    lacking(`${unit} does not run on`, ({ name }) => !survey.probes.get(name)?.facts?.services.includes(unit));
  const pending = lacking("the listed settings have not reached", (host) => {
    const entry = survey.cluster?.roster?.hosts.get(host.name);
    return !entry || currentDigests(spec, host, entry).config === false;
  });
  const keyId = keyIdOf(kubernetes);
  const otherKeys = lacking(
    "pulumi up has yet to change the keys of",
    ({ name }) => !hasOnlyKey(survey.probes.get(name)?.facts?.encryption, keyId),
  );
  const holders = holdersOf(spec, survey);
  const misplaced = holders.length === 0 ? "no control plane holds it" : splitFault(holders);
  const timer = stopped("muster-backup.timer");
  return {
    ...(virtualAddress && {
      "kubernetes.virtualAddress": unless(
        stopped("muster-keepalived.service") || misplaced,
        `${holders.join()} holds ${virtualAddress}`,
      ),
    }),
    ...((keyId || otherKeys) && { "kubernetes.encryptSecrets": unless(otherKeys, `with the key ${keyId}`) }),
    ...(audit && { "kubernetes.audit": unless(pending, `in ${AUDIT_LOGS} on each control plane`) }),
    ...(oidc && { "kubernetes.oidc": unless(pending, `tokens of ${oidc.issuerUrl}`) }),
    ...(isHardened(kubernetes) && {
      "kubernetes.hardening": unless(pending || stopped("muster-approver.service"), "cis"),
    }),
    ...(spec.backups &&
      backups && { backups: timer ? unless(timer, "") : backupStatus(spec.backups.schedule, backups) }),
  };
}
