/** containerd's settings: the owner's own, with what Kubernetes needs laid over them. */
import { parse, stringify, TomlError } from "smol-toml";
import { readText } from "../config/files";
import type { Spec } from "../config/spec";
import { listOf, merge, type Tree, treeOf, valueAt } from "../config/tree";
import type { HostFacts } from "../survey/host-facts";

/** host.sh replaces this with the image that the host's kubeadm asks for. */
const PAUSE = "@PAUSE@";
const CONFIG = "/etc/containerd/config.toml";
const HOSTS_FOLDER = "/etc/containerd/certs.d";
const CRI = "io.containerd.grpc.v1.cri";
const [CRI_IMAGES, CRI_RUNTIME] = ["io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime"];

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

function ownersConfig(text = ""): Tree {
  const config = parse(text) as Tree;
  const long = (name: unknown): string => LONG_NAMES[String(name)] ?? String(name);
  const plugins = Object.entries(treeOf(config.plugins)).map(([name, settings]) => ({ [long(name)]: settings }));
  return {
    ...config,
    version: Math.max(2, Number(config.version ?? 2)),
    plugins: merge(...plugins),
    // Docker's package switches CRI off.
    disabled_plugins: listOf(config.disabled_plugins)
      .map(long)
      .filter((name) => ![CRI, CRI_IMAGES, CRI_RUNTIME].includes(name)),
  };
}

function ownersRegistry(config: Tree): Tree {
  return treeOf(valueAt(config, ["plugins", config.version === 2 ? CRI : CRI_IMAGES, "registry"]));
}

const hasOldMirrors = (config: Tree): boolean => Object.keys(treeOf(ownersRegistry(config).mirrors)).length > 0;

export function containerdFault(
  { registries }: Spec,
  { containerdVersion, containerdConfig }: HostFacts,
): string | undefined {
  if (/^(0\.|1\.[0-5]\.)/.test(containerdVersion ?? "")) {
    return `containerd ${containerdVersion} is too old. Upgrade it to 1.6 or later, or remove it and Muster installs one.`;
  }
  try {
    if (!hasOldMirrors(ownersConfig(containerdConfig)) || Object.keys(registries).length === 0) return undefined;
    return `${CONFIG} has registry.mirrors, which containerd cannot combine with Muster's registries. Move them into the registries setting.`;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return `${CONFIG} is not valid TOML at line ${error.line}. Correct or delete it.`;
  }
}

export function containerdConfig({ registries, containerd }: Spec, ownersText: string | undefined): string {
  const owners = ownersConfig(ownersText);
  const logins = Object.entries(registries).flatMap(([host, { username, password }]) =>
    username === undefined
      ? []
      : [{ [host === "docker.io" ? "registry-1.docker.io" : host]: { auth: { username, password } } }],
  );
  const ownFolder = ownersRegistry(owners).config_path;
  const registry = {
    ...(!hasOldMirrors(owners) &&
      !(ownFolder && Object.keys(registries).length === 0) && { config_path: HOSTS_FOLDER }),
    ...(logins.length > 0 && { configs: merge(...logins) }),
  };
  const runtime = {
    cni: { bin_dir: "/opt/cni/bin", conf_dir: "/etc/cni/net.d" },
    containerd: { runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: { SystemdCgroup: true } } } },
  };
  const plugins =
    owners.version === 2
      ? { [CRI]: { ...runtime, registry, sandbox_image: PAUSE } }
      : // From containerd 2.1, bin_dir clashes with bin_dirs, whose default is the right one.
        {
          [CRI_RUNTIME]: { containerd: runtime.containerd },
          [CRI_IMAGES]: { registry, pinned_images: { sandbox: PAUSE } },
        };
  return `${stringify(merge(owners, { plugins }, containerd.config))}\n`;
}

/** The files that tell containerd how to reach each registry, by path. */
export function registryFiles({ registries }: Spec): Record<string, string> {
  const trustIn = (host: string): Tree => ({
    ...(registries[host]?.caPath && { ca: `${HOSTS_FOLDER}/${host}/ca.crt` }),
    ...(registries[host]?.skipVerify && { skip_verify: true }),
  });
  const files = Object.entries(registries).flatMap(([host, { plainHttp, mirrors, caPath }]) => {
    const folder = `${HOSTS_FOLDER}/${host}`;
    const trust = trustIn(host);
    const server = `${plainHttp ? "http" : "https"}://${host === "docker.io" ? "registry-1.docker.io" : host}`;
    // containerd 1.6 ignores a file with no host table, so the server is listed as the last host too.
    const hosts = [...mirrors, server].map((url) => {
      const { host: own, pathname } = new URL(url);
      // A path that starts with /v2/ is the whole root of the API, as Harbor's proxy projects have it.
      const path = /^\/v2\/./.test(pathname) && { override_path: true };
      return [url, { capabilities: ["pull", "resolve"], ...trust, ...trustIn(own), ...path }];
    });
    return [
      [`${folder}/hosts.toml`, `${stringify({ server, ...trust, host: Object.fromEntries(hosts) as Tree })}\n`],
      ...(caPath ? [[`${folder}/ca.crt`, readText(caPath, `registries.${host}.caPath`)]] : []),
    ];
  });
  return Object.fromEntries(files) as Record<string, string>;
}
