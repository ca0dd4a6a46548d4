import type { Arch } from "./arches";
import { releaseOf } from "./bundle";
import type { Spec } from "../spec";
import type { Release } from "./versions";

export { type Arch, ARCHES } from "./arches";

/** From uname's word for it, or Node's. */
export function archOf(machine: string | undefined): Arch {
  return machine === "aarch64" || machine === "arm64" ? "arm64" : "amd64";
}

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

function github(repository: string, version: string, file: string): string {
  return `github.com/${repository}/releases/download/v${version}/${file}`;
}

/** Every program that a host of a Kubernetes cluster may need. */
export function downloadsFor(release: Release, arch: Arch, mirror?: string): Download[] {
  const { version, containerd, etcd, runc, cniPlugins, crictl } = release;
  const download = (name: string, version: string, path: string, checksumPath = `${path}.sha256`): Download => ({
    name,
    version,
    url: located(path, mirror),
    checksumUrl: located(checksumPath, mirror),
  });
  // The static build, because the other one needs a newer glibc than the RHEL 8 family has.
  const runtime = github("containerd/containerd", containerd, `containerd-static-${containerd}-linux-${arch}.tar.gz`);
  return [
    download("containerd", containerd, runtime, `${runtime}.sha256sum`),
    download(
      "runc",
      runc,
      github("opencontainers/runc", runc, `runc.${arch}`),
      github("opencontainers/runc", runc, "runc.sha256sum"),
    ),
    download(
      "cni-plugins",
      cniPlugins,
      github("containernetworking/plugins", cniPlugins, `cni-plugins-linux-${arch}-v${cniPlugins}.tgz`),
    ),
    download("crictl", crictl, github("kubernetes-sigs/cri-tools", crictl, `crictl-v${crictl}-linux-${arch}.tar.gz`)),
    download(
      "etcd",
      etcd,
      github("etcd-io/etcd", etcd, `etcd-v${etcd}-linux-${arch}.tar.gz`),
      github("etcd-io/etcd", etcd, "SHA256SUMS"),
    ),
    ...["kubeadm", "kubelet", "kubectl"].map((name) =>
      download(name, version, `dl.k8s.io/release/${version}/bin/linux/${arch}/${name}`),
    ),
  ];
}

/** At the versions that the settings ask for. `etcd` is for a separate etcd that runs another line. */
export function downloadsOf(spec: Spec, arch: Arch, mirror?: string, etcd?: string): Download[] {
  const release = releaseOf(spec);
  const chosen = { containerd: spec.containerd.version ?? release.containerd, etcd: etcd ?? release.etcd };
  return downloadsFor({ ...release, ...chosen }, arch, mirror);
}

/** Undefined unless the pod network is one that Muster downloads. */
export function networkUrl(spec: Spec, mirror?: string): string | undefined {
  const { network } = spec.kubernetes;
  if (network === "flannel") return flannelManifestUrl(releaseOf(spec), mirror);
  return network === "calico" ? calicoManifestUrl(releaseOf(spec), mirror) : undefined;
}

/** Upstream publishes no checksum for its manifest. */
export function flannelManifestUrl(release: Release, mirror?: string): string {
  return located(github("flannel-io/flannel", release.flannel, "kube-flannel.yml"), mirror);
}

export function calicoManifestUrl({ calico }: Release, mirror?: string): string {
  return located(`raw.githubusercontent.com/projectcalico/calico/v${calico}/manifests/calico.yaml`, mirror);
}
