/** The values behind the digests of settings. The roster keeps them, so that a plan can show old against new. */
import { contents } from "../../../config/named-files";
import { mayBeSecret } from "../../../config/secrets";
import { type HostSpec, isControlPlane, nodesOf } from "../../../config/spec";
import { formatPath, isTree, type Path } from "../../../config/text/tree";
import type { Roster, SettingValues } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import { externalEtcd } from "../../etcd/layout";
import type { Owner } from "../../membership/types";
import { proxyBackends } from "../endpoint";
import { configDigest, others, runtimeDigest, setupDigest } from "../nodes/digests";
import { type DigestKind, ownSettings } from "../nodes/own-settings";
import { optionalRules } from "../nodes/ports";

const SECRET = "[secret]";
const NAMES_A_SECRET = /pass(word|phrase)|secret|token|api-?key|auth(orization)?$/i;
/** These name a file or a time, and not the secret itself. */
const HARMLESS = /(file|path|ttl|expiration)$/i;
const URL_LOGIN = /:\/\/[^/@ ]+@/;

function* flattened(value: unknown, path: Path): Generator<[Path, unknown]> {
  if (["[]", "{}"].includes(JSON.stringify(value))) {
    // Muster's own keys are empty by default. Inside kubeadm's settings, empty differs from unset.
    if ((path[1] === "kubeadm" && path.length > 3) || (path[0] === "node" && path.length > 2)) yield [path, value];
  } else if (isTree(value)) {
    for (const [key, inner] of Object.entries(value)) yield* flattened(inner, [...path, key]);
  } else if (Array.isArray(value) && value.some(isTree)) {
    for (const [index, item] of value.entries()) {
      const isPair = isTree(item) && Object.keys(item).sort().join() === "name,value";
      yield* isPair ? flattened(item.value, [...path, index, String(item.name)]) : flattened(item, [...path, index]);
    }
  } else if (value !== undefined) yield [path, value];
}

export function shown({ identity }: Owner, settings: unknown, more: readonly unknown[]): SettingValues {
  const all = [settings, ...more].flatMap((each) => [...flattened(each, [])]);
  const entries = all.map(([path, value]): [string, string] => {
    const [key, text] = [String(path.at(-1)), typeof value === "string" && value ? value : JSON.stringify(value)];
    const isNamed =
      path.includes("extraEnvs") || (path[0] !== "files" && NAMES_A_SECRET.test(key) && !HARMLESS.test(key));
    const isSecret = (isNamed && typeof value !== "boolean") || mayBeSecret(value) || URL_LOGIN.test(text);
    return [formatPath(path), isSecret ? SECRET + digest([identity.id, path, text]) : text];
  });
  return Object.fromEntries(entries);
}

const fileOf = (text: unknown): string | undefined =>
  text ? `a file with the digest ${digest(text).slice(0, 8)}` : undefined;

/** It covers what the digest of the same kind covers. */
export function valuesOf(owner: Owner, kind: DigestKind, host: HostSpec): SettingValues {
  const own = ownSettings(owner.spec, kind, host, owner.identity.id);
  return { ...sharedValues(owner, kind, host), ...shown(owner, {}, own) };
}

function sharedValues(owner: Owner, kind: DigestKind, host: HostSpec): SettingValues {
  const { spec } = owner;
  const { kubeletArgs, kubeadm, certificateNames } = spec.kubernetes;
  if (kind === "setup") {
    const { openFirewall, permissiveSelinux } = spec.system;
    const proxy = { "API-proxy": proxyBackends(spec), "open-ports": optionalRules(spec) };
    return shown(owner, { system: { openFirewall, permissiveSelinux }, ...proxy }, others(spec, kind));
  }
  if (kind === "runtime") {
    const cas = new Map(contents(spec.files.registryCas));
    const registries = Object.entries(spec.registries).map(([name, each]) => [
      name,
      { ...each, caPath: fileOf(cas.get(name)) },
    ]);
    return shown(
      owner,
      { registries: Object.fromEntries(registries) as unknown, containerd: spec.containerd },
      others(spec, kind),
    );
  }
  const ofKubelet = { kubernetes: { kubeletArgs, kubeadm: { kubelet: kubeadm.kubelet } } };
  if (!isControlPlane(host)) return shown(owner, ofKubelet, others(spec, kind, host));
  const etcd = !spec.inherited && {
    endpoints: externalEtcd(spec)?.endpoints,
    login: fileOf(contents(spec.files.etcdLogin)),
  };
  const own = {
    certificateNames: certificateNames.toSorted(),
    kubeadm: { cluster: kubeadm.cluster },
    ...(etcd && { etcd }),
  };
  return shown(owner, ofKubelet, [
    { kubernetes: own },
    ...others(spec, kind, host),
    ...others(spec, "control-plane config", host),
  ]);
}

/** By digest, the values that the roster lacks, and null for those that no node has any more. */
export function valueEdits(owner: Owner, roster: Roster | undefined): Map<string, SettingValues | null> {
  const { spec } = owner;
  const edits = new Map<string, SettingValues | null>();
  const inUse = new Set(
    [...(roster?.hosts.values() ?? [])].flatMap(({ setup, runtime, config }) => [setup, runtime, config]),
  );
  for (const host of nodesOf(spec)) {
    const digests = {
      setup: setupDigest(spec, host),
      runtime: runtimeDigest(spec, host),
      config: configDigest(spec, host),
    };
    for (const [kind, current] of Object.entries(digests)) {
      inUse.add(current);
      if (!roster?.values.has(current) && !edits.has(current))
        edits.set(current, valuesOf(owner, kind as DigestKind, host));
    }
  }
  // Only beside a new one, so that tidying up never needs a run of its own.
  if (edits.size > 0) for (const each of roster?.values.keys() ?? []) if (!inUse.has(each)) edits.set(each, null);
  return edits;
}

export interface Change {
  readonly path: string;
  /** Each is unset if the setting is. */
  readonly from?: string;
  readonly to?: string;
}

export function changesBetween(old: SettingValues, now: SettingValues): Change[] {
  const hidden = (text?: string): string | undefined => (text?.startsWith(SECRET) ? SECRET : text);
  return [...new Set([...Object.keys(old), ...Object.keys(now)])]
    .filter((path) => old[path] !== now[path])
    .sort()
    .map((path) => {
      const [from, to] = [hidden(old[path]), hidden(now[path])];
      // A value that has become a secret, or was one, is hidden on both sides.
      return [from, to].includes(SECRET) ? { path, from: from && SECRET, to: to && SECRET } : { path, from, to };
    });
}
