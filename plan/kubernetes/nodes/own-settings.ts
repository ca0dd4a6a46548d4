/** The part of a node's pool, files and production settings that belongs to each of its digests. */
import { contents } from "../../../config/named-files";
import { isHardened } from "../../../config/production/control-plane";
import type { NodeFile } from "../../../config/production/node-files";
import { type HostSpec, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import type { Tree } from "../../../config/text/tree";
import { textDigest } from "../../digest";

export type DigestKind = "setup" | "runtime" | "config";

/** A file is written by the update that restarts its readers. */
export function kindOf({ readers }: NodeFile): DigestKind {
  return readers.length === 0 ? "setup" : readers.includes("containerd") ? "runtime" : "config";
}

export function filesFor(spec: Spec, host: HostSpec | undefined, ...kinds: DigestKind[]): NodeFile[] {
  return settingsOf(spec, host).files.filter((file) => kinds.includes(kindOf(file)));
}

function withoutEmpty(tree: Tree): Tree | undefined {
  const entries = Object.entries(tree).filter(([, value]) => value && !["{}", "[]"].includes(JSON.stringify(value)));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What it has from its pool or its own line. */
export function pooledSettings(spec: Spec, kind: DigestKind, host?: HostSpec): Tree | undefined {
  const { sysctls, modules, containerd, kubelet, kubeletArgs } = settingsOf(spec, host);
  const ofKind = {
    setup: { sysctls, modules },
    runtime: { containerd: withoutEmpty(containerd) },
    config: { kubelet, kubeletArgs },
  };
  return withoutEmpty(ofKind[kind]);
}

/** Empty for a node that has none, so that no stored digest changes. `salt` hides the files' contents from a reader. */
export function ownSettings(spec: Spec, kind: DigestKind, host?: HostSpec, salt = ""): Tree[] {
  const files = filesFor(spec, host, kind).map(({ path, base64, mode, owner }) => [
    path,
    `digest ${textDigest(salt + contents(base64)).slice(0, 12)}, mode ${mode}, owner ${owner}`,
  ]);
  const onControlPlane = !!host && isControlPlane(host);
  const { hardening, virtualAddress } = spec.kubernetes;
  const own = withoutEmpty({
    node: pooledSettings(spec, kind, host),
    files: Object.fromEntries(files),
    ...(kind === "setup" && {
      kubernetes: withoutEmpty({
        hardening: isHardened(spec.kubernetes) && hardening,
        virtualAddress: onControlPlane && virtualAddress,
      }),
      backups: onControlPlane && spec.backups,
    }),
  });
  return own ? [own] : [];
}
