/** Whether a node can write where it must. /opt and /var/lib themselves are checked with the machine. */
import type { HostFacts, Mount } from "../../../survey/host/facts";

const PLUGINS = "/opt/cni/bin";
const ETCD = "/var/lib/etcd";
const NEEDED_MIB: Readonly<Record<string, number>> = { [PLUGINS]: 200, [ETCD]: 200, "/var/lib/containerd": 1024 };
const LEAST_MIB = 4;

export function* folderFaults({ mounts, mark, optUnfit }: HostFacts, runsEtcd: boolean): Generator<string> {
  const used = mounts.filter(({ folder }) => runsEtcd || folder !== ETCD);
  const varLib = mounts.find(({ folder }) => folder === "/var/lib")?.point;
  // On a marked host, Muster's own files may be what fills a disk.
  const needOf = ({ folder }: Mount): number => (mark ? undefined : NEEDED_MIB[folder]) ?? LEAST_MIB;
  for (const point of new Set(used.map((each) => each.point))) {
    if (point === "/opt" && optUnfit) continue;
    const folders = used.filter((each) => each.point === point).sort((a, b) => needOf(b) - needOf(a));
    const [neediest] = folders as [Mount];
    const { folder, freeMiB, options } = neediest;
    if (options.includes("ro")) {
      yield `${point} is mounted read-only, and a node writes to ${folders.map((each) => each.folder).join(", ")}. Mount it with rw.`;
    } else if (options.includes("noexec") && folders.some((each) => each.folder === PLUGINS)) {
      yield `${point} is mounted noexec, and the pod network's programs go in ${PLUGINS}. Mount it with exec.`;
    } else if (freeMiB < needOf(neediest) && point !== varLib && point !== "/opt") {
      yield `${point} has ${freeMiB} MiB free, and ${folder} needs ${needOf(neediest)}. Free some space.`;
    }
  }
}
