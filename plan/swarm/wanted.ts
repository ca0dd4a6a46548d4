/** What the list asks of each host, whatever it has now. */
import { contents } from "../../config/named-files";
import type { HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { type Layout, swarmRoles } from "../../survey/swarm/layout";
import { fixedSettings, type RosterEntry } from "../../survey/swarm/records";
import { orderings, textDigest } from "../digest";
import { etcdContainer, joinContainer, managerContainer } from "./containers";

/** Raise it when a change to the scripts must reach hosts that are already members. */
const REVISION = 1;

/** Settings of dockerd. A change to any of them restarts it. */
export interface EngineSettings {
  /** ADDRESS:PORT. Only a node has one. */
  readonly listener?: string;
  readonly tls: boolean;
  readonly insecureRegistries: readonly string[];
  readonly registryMirrors: readonly string[];
  /** Empty if Muster leaves dockerd as it is. */
  readonly digest: string;
}

/** Not `digest`, since a Swarm's stored digests depend on the order of keys. */
const digestOf = (value: unknown): string => textDigest(JSON.stringify(value));

export function engineSettings(layout: Layout, host: HostSpec, clusterId: string): EngineSettings {
  const { registries } = layout.spec;
  const listener = layout.nodes.includes(host) ? layout.engineAddress(host) : undefined;
  const tls = layout.settings.tls && listener !== undefined;
  // Docker has mirrors for Docker Hub alone.
  const registryMirrors = (registries["docker.io"]?.mirrors ?? []).map((url) => new URL(url).href);
  const insecureRegistries = Object.entries(registries)
    .flatMap(([name, { plainHttp, skipVerify }]) => (plainHttp || skipVerify ? [name] : []))
    .sort();
  const settings = { listener, tls, insecureRegistries, registryMirrors };
  const isEmpty = !listener && insecureRegistries.length + registryMirrors.length === 0;
  return { ...settings, digest: isEmpty ? "" : digestOf([settings, tls && clusterId]) };
}

export function registryAuthorities(layout: Layout): Record<string, string> {
  return Object.fromEntries(contents(layout.spec.files.registryCas).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

export function wantedImages({ settings }: Layout): string[] {
  return [...new Set([...settings.images, ...Object.values(settings.containers).map(({ image }) => image)])].sort();
}

function hostDigest(layout: Layout, host: HostSpec, clusterId: string, authorities: Record<string, string>): string {
  return digestOf([
    [REVISION, clusterId, fixedSettings(layout.settings)],
    [engineSettings(layout, host, clusterId).digest, authorities],
    layout.etcd.includes(host) && etcdContainer(layout, host),
    layout.managers.includes(host) && managerContainer(layout, host),
    layout.nodes.includes(host) && joinContainer(layout, host),
  ]);
}

export function isCurrent({ layout, roster }: Survey, host: HostSpec, clusterId: string): boolean {
  const earlier = orderings(contents(layout.spec.files.registryCas)).map(Object.fromEntries);
  return [registryAuthorities(layout), ...earlier].some(
    (authorities) => hostDigest(layout, host, clusterId, authorities) === roster.get(host.name)?.digest,
  );
}

export function wantedEntry(layout: Layout, host: HostSpec, clusterId: string): RosterEntry {
  const digest = hostDigest(layout, host, clusterId, registryAuthorities(layout));
  const images = layout.nodes.includes(host) ? wantedImages(layout) : [];
  const retain = host.retain ?? layout.spec.retain;
  return { cluster: clusterId, address: host.internalAddress, roles: swarmRoles(host), digest, images, retain };
}
