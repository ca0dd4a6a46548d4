/** The config.toml that a host's owner wrote, read into a form that Muster can add to. */
import { parse } from "smol-toml";
import { listOf, merge, type Tree, treeOf, valueAt } from "../../config/text/tree";

export const CRI = "io.containerd.grpc.v1.cri";
export const [CRI_IMAGES, CRI_RUNTIME] = ["io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime"];

/** A config with no version line names plugins by these short names. */
const LONG_NAMES: Record<string, string> = {
  cri: CRI,
  linux: "io.containerd.runtime.v1.linux",
  cgroups: "io.containerd.monitor.v1.cgroups",
  scheduler: "io.containerd.gc.v1.scheduler",
  opt: "io.containerd.internal.v1.opt",
  restart: "io.containerd.internal.v1.restart",
  "diff-service": "io.containerd.service.v1.diff-service",
  ...Object.fromEntries(
    ["aufs", "btrfs", "devmapper", "native", "overlayfs", "zfs"].map((name) => [
      name,
      `io.containerd.snapshotter.v1.${name}`,
    ]),
  ),
};

export interface OwnersConfig {
  /** Integers are bigints, since containerd does not start if `1.0` comes back as `1`. */
  readonly settings: Tree;
  /** Whether it has the plugin names of containerd 1. */
  readonly isVersion2: boolean;
  readonly registry: Tree;
  /** The names of the runtimes that go through runc's shim, as NVIDIA's and crun do. */
  readonly runcRuntimes: readonly string[];
}

/** Throws a TomlError. */
export function ownersConfig(text = ""): OwnersConfig {
  const config = parse(text, { integersAsBigInt: true }) as Tree;
  const long = (name: unknown): string => LONG_NAMES[String(name)] ?? String(name);
  const plugins = merge(...Object.entries(treeOf(config.plugins)).map(([name, each]) => ({ [long(name)]: each })));
  dropFirstShim(treeOf(plugins[CRI]));
  // Docker's package switches CRI off.
  const disabled = listOf(config.disabled_plugins)
    .map(long)
    .filter((name) => ![CRI, CRI_IMAGES, CRI_RUNTIME].includes(name));
  const version = Math.max(2, Number(config.version ?? 2));
  const isVersion2 = version === 2;
  const runtimes = treeOf(valueAt(plugins, [isVersion2 ? CRI : CRI_RUNTIME, "containerd", "runtimes"]));
  return {
    settings: { ...config, version: BigInt(version), plugins, disabled_plugins: disabled },
    isVersion2,
    registry: treeOf(valueAt(plugins, [isVersion2 ? CRI : CRI_IMAGES, "registry"])),
    runcRuntimes: Object.keys(runtimes).filter((name) => /\.runc\./.test(String(treeOf(runtimes[name]).runtime_type))),
  };
}

/** Old guides set these for the shim `runtime.v1.linux`. With runc's they keep CRI from starting, or override it. */
function dropFirstShim(cri: Tree): void {
  const containerd = treeOf(cri.containerd);
  delete cri.systemd_cgroup;
  if (/\.v1\.linux$/.test(String(treeOf(containerd.default_runtime).runtime_type))) delete containerd.default_runtime;
}
