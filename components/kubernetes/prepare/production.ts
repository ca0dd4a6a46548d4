/** The files, units and programs that a pool and the production settings give a node. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isHardened } from "../../../config/production/control-plane";
import { fileOf, type NodeFile } from "../../../config/production/node-files";
import { type HostSpec, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import { isStacked } from "../../../plan/etcd/layout";
import { dataFolders } from "../../../plan/kubernetes/nodes/data-folders";
import { calendarsOf } from "../../../plan/kubernetes/production/backups";
import { productionTools, productionUnits } from "../../../plan/kubernetes/production/services";
import { keepalivedConfig } from "../../../plan/kubernetes/production/virtual-address";
import { declareScript, type Optional, programOf } from "../../../ssh/script";
import type { HostFacts } from "../../../survey/host/facts";
import { scheduledBackupScript } from "../backup";
import { listedValues, type ListedInputs } from "../values";

export type ProductionInputs = ListedInputs & {
  MODULES: readonly string[];
  MORE_TOOLS: string[];
  /** Those of SERVICES that it runs. */
  UNITS: string[];
  KEEPALIVED: Optional;
  /** Set if its etcd has another folder than the usual. */
  ETCD_FOLDER: Optional;
  NEEDS_ETCD_USER: boolean;
};

const approverScript = declareScript<{ NAME: string; ADDRESS: string }>(__dirname, "approver.sh");

export const readTemplate = (name: string): string => readFileSync(join(__dirname, "files", name), "utf8");

const UNITS = "/etc/systemd/system";
const fixed = (path: string, text: string, mode?: string): NodeFile => fileOf(path, () => text, mode);
const unit = (name: string, more = ""): NodeFile => fixed(`${UNITS}/${name}`, readTemplate(name) + more);
const lines = (all: readonly string[]): string => all.map((line) => `${line}\n`).join("");
/** One word for systemd. */
const word = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");

export function sysctlsOf(spec: Spec, host: HostSpec): string {
  return lines(Object.entries(settingsOf(spec, host).sysctls).map(([key, value]) => `${key} = ${value}`));
}

function* ofKernel(spec: Spec, host: HostSpec): Generator<NodeFile> {
  const [sysctls, modules] = [sysctlsOf(spec, host), lines(settingsOf(spec, host).modules)];
  if (sysctls) yield fixed("/etc/sysctl.d/zz-muster_pool.conf", sysctls);
  if (modules) yield fixed("/etc/modules-load.d/muster-pool.conf", modules);
}

/** Without its disk, a program would start on an empty folder. */
function* ofDisks(spec: Spec, host: HostSpec): Generator<NodeFile> {
  const { kubelet, containerd, etcd } = dataFolders(spec, host);
  for (const [name, given] of Object.entries({ kubelet: [kubelet, etcd], containerd: [containerd] })) {
    const folders = given.flatMap((folder) => (folder ? word(folder) : []));
    if (folders.length === 0) continue;
    yield fixed(
      `${UNITS}/${name}.service.d/muster-disks.conf`,
      lines(["[Unit]", `RequiresMountsFor=${folders.join(" ")}`]),
    );
  }
}

/** kubeadm writes these files and then starts the kubelet, so that start is when to correct them. */
function* ofHardening(spec: Spec, host: HostSpec, runsEtcd: boolean): Generator<NodeFile> {
  const own = `/var/lib/kubelet/config.yaml ${UNITS}/kubelet.service ${UNITS}/kubelet.service.d/10-kubeadm.conf`;
  const etcd = word(dataFolders(spec, host).etcd ?? "/var/lib/etcd");
  const commands = [
    `/bin/chmod 600 ${own}`,
    ...(runsEtcd ? [`/usr/bin/install -d -m 700 -o etcd -g etcd ${etcd}`] : []),
  ];
  yield fixed(
    `${UNITS}/kubelet.service.d/muster-hardening.conf`,
    lines(["[Service]", ...commands.map((each) => `ExecStartPre=-${each}`)]),
  );
  if (!isControlPlane(host)) return;
  yield fixed(
    "/etc/muster/approver.sh",
    programOf(host, approverScript({ NAME: host.name, ADDRESS: host.internalAddress })),
    "0600",
  );
  yield unit("muster-approver.service");
}

function* ofBackups(spec: Spec, host: HostSpec, facts: HostFacts | undefined): Generator<NodeFile> {
  if (!spec.backups) return;
  yield fixed("/etc/muster/backup.sh", programOf(host, scheduledBackupScript(spec, spec.backups, host, facts)), "0600");
  yield unit("muster-backup.service");
  yield unit("muster-backup.timer", lines(calendarsOf(spec.backups.schedule).map((each) => `OnCalendar=${each}`)));
}

export function productionValues(spec: Spec, host: HostSpec, facts: HostFacts | undefined): ProductionInputs {
  const onControlPlane = isControlPlane(host);
  const hardened = isHardened(spec.kubernetes);
  const address = onControlPlane && spec.kubernetes.virtualAddress;
  const runsEtcd = onControlPlane && isStacked(spec);
  const generated = [
    ...ofKernel(spec, host),
    ...ofDisks(spec, host),
    ...(hardened ? ofHardening(spec, host, runsEtcd) : []),
    ...(onControlPlane ? ofBackups(spec, host, facts) : []),
    ...(address ? [unit("muster-keepalived.service")] : []),
  ];
  return {
    ...listedValues(spec, host, ["setup", "runtime"], generated),
    MODULES: settingsOf(spec, host).modules,
    MORE_TOOLS: productionTools(spec, host),
    UNITS: productionUnits(spec, host),
    KEEPALIVED: address && keepalivedConfig(address, host),
    ETCD_FOLDER: dataFolders(spec, host).etcd,
    NEEDS_ETCD_USER: hardened && runsEtcd,
  };
}
