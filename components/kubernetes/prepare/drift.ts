import pLimit from "p-limit";
import { asMusterError, type MusterError } from "../../../config/errors";
import { type HostSpec, nodesOf, type Spec } from "../../../config/spec";
import { proxyBackends, proxyConfig } from "../../../plan/kubernetes/endpoint";
import { asFound } from "../../../plan/kubernetes/inherited";
import { currentDigests } from "../../../plan/kubernetes/nodes/digests";
import { productionUnits } from "../../../plan/kubernetes/production/services";
import { registryFiles } from "../../../plan/render/containerd";
import type { Runner } from "../../../ssh/run";
import { type HostDrift, surveyDrift } from "../../../survey/kubernetes/drift";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { ADOPTED, type RosterEntry } from "../../../survey/kubernetes/roster";
import { filesOf, listedValues } from "../values";
import { sysctlsOf } from "./production";
import { setupFiles, SYSCTL_PATH } from "./script";

const LOGINS_AT_ONCE = 32;

/** Logs in to each member that Muster set up, and compares it with that. A host that cannot be asked gives its error. */
export async function compareHosts(
  listed: Spec,
  cluster: LiveCluster,
  run: Runner,
): Promise<Map<string, HostDrift[] | MusterError>> {
  const spec = asFound(listed, cluster);
  const backends = proxyBackends(spec);
  const ofProxy: Record<string, string> =
    backends.length > 0 ? { "/etc/muster/api-proxy.cfg": proxyConfig(backends) } : {};
  const files = setupFiles(spec);
  const units = ["containerd", "kubelet", ...(backends.length > 0 ? ["muster-api-proxy"] : [])];
  const compare = (host: HostSpec, entry: RosterEntry): Promise<HostDrift[] | MusterError> => {
    // Files that are due to change anyway cannot be compared.
    const isCurrent = currentDigests(spec, host, entry);
    const kinds = (["setup", "runtime", "config"] as const).filter((kind) => isCurrent[kind]);
    const expected = {
      FILES: filesOf({
        ...(isCurrent.setup && { ...files, ...ofProxy }),
        ...(isCurrent.runtime && registryFiles(spec)),
      }),
      LISTED: listedValues(spec, host, kinds).LISTED.map(({ path, kind, base64, mode }) => ({
        path,
        kind,
        base64,
        mode,
      })),
      UNITS: [...units.map((name) => `${name}.service`), ...(isCurrent.setup ? productionUnits(spec, host) : [])],
      SYSCTL: (files[SYSCTL_PATH] ?? "") + (isCurrent.setup ? sysctlsOf(spec, host) : ""),
    };
    return surveyDrift(host, expected, run).catch(asMusterError);
  };
  const limit = pLimit(LOGINS_AT_ONCE);
  const results = nodesOf(spec).flatMap((host) => {
    const entry = cluster.roster?.hosts.get(host.name);
    if (host.pending || host.maintenance || entry?.state !== "member" || entry.setup === ADOPTED) return [];
    return [limit(async () => [host.name, await compare(host, entry)] as const)];
  });
  return new Map(await Promise.all(results));
}

/** The hosts that differ. The survey warns of one that is down. */
export async function findDrift(spec: Spec, cluster: LiveCluster, run: Runner): Promise<Map<string, HostDrift[]>> {
  const all = [...(await compareHosts(spec, cluster, run))];
  return new Map(all.flatMap(([name, drift]) => (Array.isArray(drift) && drift.length > 0 ? [[name, drift]] : [])));
}
