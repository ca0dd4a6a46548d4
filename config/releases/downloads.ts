/** Where upstream publishes what hosts download. */
import { MusterError } from "../errors";
import { contents } from "../named-files";
import { builtInNetwork, networkOptions } from "../networks";
import type { Spec } from "../spec";
import type { Arch } from "./arches";
import { type Bundle, ON_HOST, versionOf } from "./bundle";
import { minorOf, type Release, releaseFor } from "./versions";

/** A file that upstream publishes, with the file that holds its SHA-256. */
export interface Download {
  /** A host keeps it, unpacked if it is an archive, in /opt/muster/NAME/VERSION. A bare program is named NAME. */
  readonly name: string;
  readonly version: string;
  readonly url: string;
  /** Holds a bare digest, or lines of `DIGEST  FILE`. */
  readonly checksumUrl: string;
}

/** A mirror keeps https://HOST/PATH at MIRROR/HOST/PATH. */
export function located(upstream: string, mirror: string | undefined): string {
  return `${mirror?.replace(/\/+$/, "") ?? "https:/"}/${upstream}`;
}

/** Every program that a host of a Kubernetes cluster may need. */
export function downloadsFor(release: Release, arch: Arch, mirror?: string): Download[] {
  const { version, containerd, etcd, runc, cniPlugins, crictl } = release;
  const download = (
    name: string,
    version: string,
    folder: string,
    file: string,
    sums = `${file}.sha256`,
  ): Download => ({
    name,
    version,
    url: located(`${folder}/${file}`, mirror),
    checksumUrl: located(`${folder}/${sums}`, mirror),
  });
  const github = (name: string, version: string, repository: string, file: string, sums?: string): Download =>
    download(name, version, `github.com/${repository}/releases/download/v${version}`, file, sums);
  // The static build, because the other one needs a newer glibc than the RHEL 8 family has.
  const runtime = `containerd-static-${containerd}-linux-${arch}.tar.gz`;
  return [
    github("containerd", containerd, "containerd/containerd", runtime, `${runtime}.sha256sum`),
    github("runc", runc, "opencontainers/runc", `runc.${arch}`, "runc.sha256sum"),
    github("cni-plugins", cniPlugins, "containernetworking/plugins", `cni-plugins-linux-${arch}-v${cniPlugins}.tgz`),
    github("crictl", crictl, "kubernetes-sigs/cri-tools", `crictl-v${crictl}-linux-${arch}.tar.gz`),
    github("etcd", etcd, "etcd-io/etcd", `etcd-v${etcd}-linux-${arch}.tar.gz`, "SHA256SUMS"),
    ...["kubeadm", "kubelet", "kubectl"].map((name) =>
      download(name, version, `dl.k8s.io/release/${version}/bin/linux/${arch}`, name),
    ),
  ];
}

/** At the versions that the settings ask for. `etcd` is for a separate etcd that runs another line. */
export function downloadsOf(spec: Spec, arch: Arch, mirror?: string, etcd?: string): Download[] {
  const release = releaseOf(spec);
  const chosen = { containerd: spec.containerd.version ?? release.containerd, etcd: etcd ?? release.etcd };
  return downloadsFor({ ...release, ...chosen }, arch, mirror);
}

/** Of a pod network that Muster installs: the listed one, or else the one that suits this Kubernetes. */
export function networkVersion(spec: Spec): string | undefined {
  const network = builtInNetwork(spec.kubernetes.network);
  if (!network) return undefined;
  const suited = network.versionFor(minorOf(spec.kubernetes.version));
  return networkOptions(spec.kubernetes).version ?? held(spec, network.name, suited);
}

/** Undefined unless the pod network is one that Muster downloads. Upstream publishes no checksum for a manifest. */
export function networkUrl(spec: Spec, mirror?: string): string | undefined {
  const [network, version] = [builtInNetwork(spec.kubernetes.network), networkVersion(spec)];
  return network && version && located(network.source(version), mirror);
}

export function bundleOf({ bundle, files }: Spec): Bundle | undefined {
  return bundle === undefined ? undefined : contents(files.bundle);
}

/** Where hosts find their downloads. */
export function mirrorOf({ bundle, downloads }: Spec): string | undefined {
  return bundle === undefined ? downloads.mirror : ON_HOST;
}

/** `wanted`, unless an earlier release of Muster made the bundle with another version of that project. */
function held(spec: Spec, project: string, wanted: string): string {
  // A backup needs no bundle, and may be taken on a machine that lacks it.
  const bundle = spec.files.bundle instanceof MusterError ? undefined : bundleOf(spec);
  if (!bundle || versionOf(bundle) !== spec.kubernetes.version) return wanted;
  const pattern = new RegExp(`/${project}(?:/releases/download/v|/v|-)(\\d+\\.\\d+\\.\\d+)(?:/|\\.tgz$)`);
  const versions = Object.keys(bundle.files).flatMap((path) => pattern.exec(path)?.[1] ?? []);
  return versions.includes(wanted) ? wanted : (versions.at(-1) ?? wanted);
}

/** The programs of the listed version. */
export function releaseOf(spec: Spec): Release {
  const release = releaseFor(spec.kubernetes.version);
  const of = (name: "containerd" | "runc" | "etcd"): string => held(spec, name, release[name]);
  return { ...release, containerd: of("containerd"), runc: of("runc"), etcd: of("etcd") };
}
