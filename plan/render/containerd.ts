/** containerd's settings: the owner's own, with what Kubernetes needs laid over them. */
import { gte } from "semver";
import { parse, stringify, TomlError } from "smol-toml";
import { contents } from "../../config/named-files";
import { type HostSpec, settingsOf, type Spec } from "../../config/spec";
import { isTree, listOf, merge, type Tree, treeOf, valueAt } from "../../config/text/tree";
import type { HostFacts } from "../../survey/host/facts";

/** prepare.sh replaces this with the image that the host's kubeadm asks for. */
const PAUSE = "@PAUSE@";
const CONFIG = "/etc/containerd/config.toml";
const HOSTS_FOLDER = "/etc/containerd/certs.d";
const CRI = "io.containerd.grpc.v1.cri";
const [CRI_IMAGES, CRI_RUNTIME] = ["io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime"];
const SNAPSHOTTERS = ["aufs", "btrfs", "devmapper", "native", "overlayfs", "zfs"];

/** A config with no version line names plugins by these short names. */
const LONG_NAMES: Record<string, string> = {
  cri: CRI,
  linux: "io.containerd.runtime.v1.linux",
  cgroups: "io.containerd.monitor.v1.cgroups",
  scheduler: "io.containerd.gc.v1.scheduler",
  opt: "io.containerd.internal.v1.opt",
  restart: "io.containerd.internal.v1.restart",
  "diff-service": "io.containerd.service.v1.diff-service",
  ...Object.fromEntries(SNAPSHOTTERS.map((name) => [name, `io.containerd.snapshotter.v1.${name}`])),
};

interface OwnersConfig {
  /** Integers are bigints, since containerd does not start if `1.0` comes back as `1`. */
  readonly settings: Tree;
  /** Whether it has the plugin names of containerd 1. */
  readonly isVersion2: boolean;
  readonly registry: Tree;
  /** The names of the runtimes that go through runc's shim, as NVIDIA's and crun do. */
  readonly runcRuntimes: readonly string[];
}

/** Reads the config.toml that a host's owner wrote into a form that Muster can add to. Throws a TomlError. */
function ownersConfig(text = ""): OwnersConfig {
  const config = parse(text, { integersAsBigInt: true }) as Tree;
  const long = (name: unknown): string => LONG_NAMES[String(name)] ?? String(name);
  const plugins = merge(...Object.entries(treeOf(config.plugins)).map(([name, each]) => ({ [long(name)]: each })));
  dropV1Shim(treeOf(plugins[CRI]));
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

/** Where the owner's config keeps the images, if it says. */
export function ownersRoot(text = ""): string | undefined {
  return /^\s*root\s*=\s*["'](\/.*?)["']/m.exec(text.split(/^\s*\[/m, 1)[0] ?? "")?.[1];
}

/** Old guides set these for the shim `runtime.v1.linux`. With runc's they keep CRI from starting, or override it. */
function dropV1Shim(cri: Tree): void {
  const containerd = treeOf(cri.containerd);
  delete cri.systemd_cgroup;
  if (/\.v1\.linux$/.test(String(treeOf(containerd.default_runtime).runtime_type))) delete containerd.default_runtime;
}

/** The owner's old-style registry setting, if any. containerd refuses `config_path` beside it. */
function oldRegistryKey({ registry }: OwnersConfig): string | undefined {
  if (Object.keys(treeOf(registry.mirrors)).length > 0) return "registry.mirrors";
  return Object.values(treeOf(registry.configs)).some((each) => treeOf(each).tls)
    ? "registry.configs.*.tls"
    : undefined;
}

export function containerdFault({ registries }: Spec, { containerdConfig }: HostFacts): string | undefined {
  try {
    const key = oldRegistryKey(ownersConfig(containerdConfig));
    if (!key || Object.keys(registries).length === 0) return undefined;
    return `${CONFIG} has ${key}, which containerd cannot combine with Muster's registries. Move them into the registries setting.`;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return `${CONFIG} is not valid TOML at line ${error.line}. Correct or delete it.`;
  }
}

const serverOf = (registry: string): string => (registry === "docker.io" ? "registry-1.docker.io" : registry);

function hostsFolders(owners: OwnersConfig, { registries }: Spec): string | undefined {
  const own = String(owners.registry.config_path ?? "");
  if (oldRegistryKey(owners) || (own && Object.keys(registries).length === 0)) return undefined;
  const kept = owners.isVersion2 ? own.split(":").filter(Boolean) : [];
  return [...new Set([HOSTS_FOLDER, ...kept])].join(":");
}

/** Turns whole numbers into bigints, since only those are written as TOML integers. */
function withIntegers(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withIntegers);
  if (isTree(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withIntegers(each)]));
  return Number.isInteger(value) ? BigInt(value as number) : value;
}

/** `version` is containerd's. Without it, the config has nothing that depends on that. */
export function containerdConfig(
  spec: Spec,
  ownersText: string | undefined,
  version?: string,
  host?: HostSpec,
): string {
  const owners = ownersConfig(ownersText);
  const logins = Object.entries(spec.registries).flatMap(([host, { username, password }]) =>
    username === undefined ? [] : [{ [serverOf(host)]: { auth: { username, password } } }],
  );
  const registry = {
    config_path: hostsFolders(owners, spec),
    ...(logins.length > 0 && { configs: merge(...logins) }),
  };
  const options = { SystemdCgroup: true };
  const runtimes = {
    ...Object.fromEntries(owners.runcRuntimes.map((name) => [name, { options }])),
    runc: { runtime_type: "io.containerd.runc.v2", options },
  };
  const cni = { bin_dir: "/opt/cni/bin", conf_dir: "/etc/cni/net.d" };
  const plugins = owners.isVersion2
    ? { [CRI]: { cni, containerd: { runtimes }, registry, sandbox_image: PAUSE } }
    : // From containerd 2.1, bin_dir clashes with bin_dirs, whose default is the right one.
      { [CRI_RUNTIME]: { containerd: { runtimes } }, [CRI_IMAGES]: { registry, pinned_images: { sandbox: PAUSE } } };
  // From 2.1, its transfer service reads no list of folders: https://github.com/containerd/containerd/issues/12808
  const pullsLocally = registry.config_path?.includes(":") && version && gte(version, "2.1.0");
  const pulling = pullsLocally ? { plugins: { [CRI_IMAGES]: { use_local_image_pull: true } } } : {};
  const listed = merge(spec.containerd.config, settingsOf(spec, host).containerd.config);
  const settings = merge(owners.settings, { plugins }, pulling, treeOf(withIntegers(listed)));
  return `${stringify(settings, { numbersAsFloat: true })}\n`;
}

/** The files that tell containerd how to reach each registry, by path. */
export function registryFiles({ registries, files: { registryCas } }: Spec): Record<string, string> {
  const trustIn = (host: string): Tree => ({
    ...(registries[host]?.caPath && { ca: `${HOSTS_FOLDER}/${host}/ca.crt` }),
    ...(registries[host]?.skipVerify && { skip_verify: true }),
  });
  const files = Object.entries(registries).map(([host, { plainHttp, mirrors }]) => {
    const trust = trustIn(host);
    const server = `${plainHttp ? "http" : "https"}://${serverOf(host)}`;
    // containerd 1.6 ignores a file with no host table, so the server is listed as the last host too.
    const hosts = [...mirrors, server].map((url) => {
      const { host: own, pathname } = new URL(url);
      // A path that starts with /v2/ is the whole root of the API, as Harbor's proxy projects have it.
      const path = /^\/v2\/./.test(pathname) && { override_path: true };
      return [url, { capabilities: ["pull", "resolve"], ...trust, ...trustIn(own), ...path }];
    });
    const text = stringify({ server, ...trust, host: Object.fromEntries(hosts) as Tree });
    return [`${HOSTS_FOLDER}/${host}/hosts.toml`, `${text}\n`];
  });
  const cas = contents(registryCas).map(([host, text]) => [`${HOSTS_FOLDER}/${host}/ca.crt`, text]);
  return Object.fromEntries([...files, ...cas]) as Record<string, string>;
}
