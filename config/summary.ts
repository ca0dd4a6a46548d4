/** What `muster check` says about a file. It holds no secret. */
import { MusterError } from "./errors";
import { readLayer } from "./formats";
import { type Headline, type Layer, rawHosts, withNodeNames } from "./layer";
import { siteDefaults, withInventory } from "./load";
import { emptyPathFault, readManifests } from "./manifests";
import { withSshConfig } from "./openssh";
import { review } from "./schema/validate";
import { isTree, merge, type Tree, treeOf, valueAt } from "./text/tree";

interface HostSummary {
  /** As the file spells it. */
  readonly name: string;
  readonly address: string;
  readonly internalAddress: string;
  readonly port: number;
  readonly user: string | null;
  readonly roles: readonly string[];
}

/** Null means that the file does not set it. */
interface Summary {
  readonly hosts: readonly HostSummary[];
  readonly kubernetesVersion: string | null;
  readonly podsCidr: string | null;
  readonly servicesCidr: string | null;
  readonly networkPlugin: string | null;
}

export interface Checked {
  readonly format: string;
  /** The file's own settings and its inventory's, with each host's name as it is first spelled. */
  readonly settings: Tree;
  readonly summary: Summary;
  /** What `pulumi up` refuses unless the stack's config overrides it. */
  readonly refusals: readonly string[];
  readonly warnings: readonly string[];
}

/** Throws every error in the file or its manifests. What a foreign file asks for and Muster lacks goes in `refusals`. */
export function checkFile(file: string): Checked {
  const top = readLayer(file, "host list");
  const layers = withInventory(top);
  const defaults = siteDefaults();
  const { parsed, errors, refused, gaps, warnings } = review([...defaults, ...layers]);
  const refusals = [...refused, ...gaps];
  const problems = top.foreign ? errors : [...errors, ...refusals];
  if (problems.length > 0) throw new MusterError(problems);
  const { empty = [] } = parsed ? readManifests(parsed) : {};
  if (empty.length > 0) throw new MusterError(empty.map(emptyPathFault));
  const user = layers[0]?.foreign?.defaultUser;
  const summary = {
    hosts: hostsOf(withSshConfig(mergeSpelled([...defaults, ...layers])).settings, user === undefined ? "root" : user),
    kubernetesVersion: stated(layers, "version")?.replace(/^v?/, "v") ?? null,
    podsCidr: stated(layers, "podsCidr") ?? null,
    servicesCidr: stated(layers, "servicesCidr") ?? null,
    networkPlugin: stated(layers, "network") ?? null,
  };
  return {
    format: top.foreign?.format ?? "Muster",
    settings: mergeSpelled(layers),
    summary,
    refusals,
    warnings,
  };
}

function mergeSpelled(layers: readonly Layer[]): Tree {
  const names = layers.flatMap(({ settings }) => Object.keys(treeOf(settings.hosts)));
  const spellings = new Map(names.reverse().map((name) => [name.toLowerCase(), name]));
  const settings = merge(...layers.map((layer) => withNodeNames(layer).settings));
  const hosts = Object.entries(treeOf(settings.hosts)).map(([name, host]) => [spellings.get(name), host]);
  return { ...settings, hosts: Object.fromEntries(hosts) };
}

function stated(layers: readonly Layer[], key: Headline): string | undefined {
  const value = layers
    .map(({ foreign, settings }) => (foreign ? foreign.stated[key] : valueAt(settings, ["kubernetes", key])))
    .findLast((each) => each !== undefined);
  return isTree(value) ? "manifest" : (value as string | undefined);
}

function hostsOf(settings: Tree, defaultUser: string | null): HostSummary[] {
  const hosts = rawHosts(settings).map(({ name, host, roles }): HostSummary => {
    const { address, internalAddress = address, ssh } = host;
    const { port = 22, user = defaultUser } = { ...treeOf(settings.ssh), ...treeOf(ssh) };
    return {
      name,
      address: String(address),
      internalAddress: String(internalAddress),
      port: Number(port),
      user: user === null ? null : String(user),
      roles: [...new Set(roles.map(String))].sort(),
    };
  });
  return hosts.sort((a, b) => (a.name < b.name ? -1 : 1));
}
