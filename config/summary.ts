/** What `muster check` says about a file. It holds no secret. */
import { addonsOf } from "./addons";
import { originOf } from "./charts";
import { MusterError } from "./errors";
import { readLayer } from "./formats";
import {
  type Gap,
  type Headline,
  LATEST_READING,
  type Layer,
  layersIn,
  namedReading,
  rawHosts,
  treeAt,
  withNodeNames,
} from "./layer";
import { siteDefaults, withInventory } from "./load";
import { emptyPathFault, type Manifests, readManifests } from "./manifests";
import { missingSecrets, standIns } from "./missing-secrets";
import { attempt } from "./named-files";
import { withSshConfig } from "./openssh";
import { unappliedKeys } from "./readings";
import type { Parsed } from "./schema";
import { review, specFrom, unappliedIn } from "./schema/validate";
import { localChart, ownValues } from "./sources/chart-files";
import type { Spec } from "./spec";
import { shellWord } from "./text/shell";
import { printable } from "./text/terminal";
import { formatPath, isTree, merge, type Path, type Tree, treeOf, valueAt } from "./text/tree";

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
  /** The same for a native list. Where the file is refused, these have a value that is refused too. */
  readonly imported: Tree;
  /** Whether the first reading would apply less. */
  readonly isNewer: boolean;
  readonly summary: Summary;
  /** What `pulumi up` refuses unless the stack's config overrides it. */
  readonly refusals: readonly string[];
  readonly warnings: readonly string[];
}

interface CheckOptions {
  /** Unset, the one that the file names, or else the latest. */
  readonly reading?: number;
  /** Gives what a run would refuse in these settings. With it, missing secrets are reported too. */
  readonly judge?: (spec: Spec, manifests: Manifests) => readonly string[];
}

/** Throws every fault. A path that gives no object is one, and is named even if another cannot be read. */
function soundManifests({ kubernetes }: Parsed): Manifests {
  const read = attempt(() => readManifests({ kubernetes }));
  const emptyAt = (path: Parsed["kubernetes"]["manifests"][number]): readonly string[] => {
    const own = attempt(() => readManifests({ kubernetes: { ...kubernetes, network: "none", manifests: [path] } }));
    return own instanceof MusterError ? [] : own.empty;
  };
  if (read instanceof MusterError)
    throw new MusterError([...read.problems, ...kubernetes.manifests.flatMap(emptyAt).map(emptyPathFault)]);
  if (read.empty.length > 0) throw new MusterError(read.empty.map(emptyPathFault));
  return read;
}

/** Only a run, and a check with the hosts, downloads and renders. */
function checkChartFiles({ kubernetes }: Parsed): void {
  const faultsOf = (setting: string, read: () => unknown): string[] => {
    const found = attempt(read);
    return found instanceof MusterError ? found.problems.map((fault) => `kubernetes.${setting}: ${fault}`) : [];
  };
  const problems = [
    ...addonsOf({ kubernetes }).flatMap(({ name, settings }) => faultsOf(`addons.${name}`, () => ownValues(settings))),
    ...Object.entries(kubernetes.charts).flatMap(([name, each]) =>
      faultsOf(`charts.${name}`, () => [ownValues(each), originOf(each) === "local" && localChart(each.chart)]),
    ),
  ];
  if (problems.length > 0) throw new MusterError(problems);
}

function missingSecret(path: Path): string {
  const setting = formatPath(path);
  const orSource = path.at(-1) === "content" ? "Give the file a source, or run" : "Run";
  return printable(
    `${setting}: is missing. ${orSource}: pulumi config set --secret --path ${shellWord(`muster:${setting}`)}`,
  );
}

/** No setting that a gap concerns accepts it. */
const PLACEHOLDER = "FILL IN";

function importedFor({ imported, overriddenBy }: Gap): Tree {
  return imported ?? (overriddenBy ? treeAt(overriddenBy, PLACEHOLDER) : {});
}

/** Throws every error in the file or its manifests. What a foreign file asks for and Muster lacks goes in `refusals`. */
export function checkFile(file: string, { reading: asked, judge }: CheckOptions = {}): Checked {
  const top = readLayer(file, "host list");
  const [defaults, own] = [siteDefaults(), withInventory(top)];
  const reading = asked ?? namedReading([...defaults, ...own]) ?? LATEST_READING;
  const layers = layersIn([...defaults, ...own], reading).slice(defaults.length);
  const missing = missingSecrets(mergeSpelled([...defaults, ...layers]));
  const all = [standIns(missing), ...defaults, ...own];
  const { parsed, errors, refused, gaps, open, ...reviewed } = review(all, reading);
  const [refusals, warnings] = [[...refused, ...gaps], [...reviewed.warnings]];
  const problems = top.foreign ? errors : [...errors, ...refusals];
  if (problems.length > 0) throw new MusterError(problems);
  const manifests = parsed && soundManifests(parsed);
  if (parsed) checkChartFiles(parsed);
  if (judge && parsed && manifests) {
    const found = judge(specFrom(all, parsed, []), manifests);
    const isEncrypted = (path: Path): unknown => top.encrypted?.some((each) => each.every((key, i) => key === path[i]));
    const lacking = missing.filter((path) => !isEncrypted(path)).map(missingSecret);
    // Only a stack's own file can tell that the stack lacks a secret.
    const faults = [...(top.foreign ? [] : found), ...(top.encrypted ? lacking : [])];
    if (faults.length > 0) throw new MusterError(faults);
    refusals.push(...found);
    warnings.push(
      ...lacking.map((each) => each.replace(": is missing.", ": is not in the list, so the stack must have it.")),
    );
  }
  const unapplied = unappliedIn(own, reading);
  if (unapplied.length > 0) warnings.push(printable(`This is ${unappliedKeys(unapplied, reading)}`));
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
    imported: mergeSpelled([...layers, ...open.map((gap) => ({ source: file, settings: importedFor(gap) }))]),
    isNewer: reading > 1 && unappliedIn(own, 1).length > 0,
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
