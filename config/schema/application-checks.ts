/** The cross-checks of manifests, charts and add-ons. Like the others, they read the raw input. */
import { spanOf } from "../addresses";
import { chartsBefore, originOf } from "../charts";
import { rawHosts } from "../layer";
import { printable, quoted } from "../text/terminal";
import { formatPath, isTree, leaves, listOf, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import { schema } from "./index";
import type { Fault } from "./scheduling-checks";
import { suggest } from "./suggest";

/** Helm's rule for the name of a release. */
const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;

export function* applicationChecks(settings: Tree): Generator<Fault> {
  const kubernetes = treeOf(settings.kubernetes);
  for (const [index, entry] of listOf(kubernetes.manifests).entries()) {
    const message = isTree(entry) && manifestFault(entry);
    if (message) yield { path: ["kubernetes", "manifests", index], message };
  }
  const charts = treeOf(kubernetes.charts);
  const addons = Object.entries(treeOf(kubernetes.addons)).flatMap(([name, on]) => (on ? [name] : []));
  for (const [name, chart] of Object.entries(charts)) {
    const path = ["kubernetes", "charts", name];
    if (!RELEASE_NAME.test(name))
      yield { path, message: "is not a release's name. Use up to 53 lower-case letters, digits and -." };
    yield* originFaults(treeOf(chart), path);
    yield* orderFaults(name, charts, [...Object.keys(charts), ...addons], [...path, "after"]);
  }
  yield* loadBalancerFaults(settings);
}

function manifestFault({ path, subfolders, url, sha256, moveImages }: Tree): string | undefined {
  if ((path === undefined) === (url === undefined)) return "needs either path or url. Give one of the two.";
  if (url === undefined)
    return (sha256 ?? moveImages) === undefined ? undefined : "takes sha256 and moveImages only with url. Delete them.";
  if (sha256 === undefined) return "has no sha256. Add the one that `curl -L URL | sha256sum` prints.";
  return subfolders === undefined ? undefined : "takes subfolders only with path. Delete it.";
}

function* originFaults(given: Tree, path: Path): Generator<Fault> {
  const { chart, repository, version } = given;
  if (typeof chart !== "string") return;
  const origin = originOf({ chart, repository: repository as string | undefined });
  const fault = (key: string, message: string): Fault => ({ path: [...path, key], message });
  if (origin !== "repository" && repository !== undefined)
    yield fault("repository", "is not used, since chart is a whole address. Delete it.");
  if (origin === "registry" && !/^oci:\/\/[\w.-]+(:\d+)?(\/[a-z0-9][a-z0-9._-]*)+$/.test(chart))
    yield fault("chart", "is not oci://HOST/PATH. A tag goes in version.");
  const isPicked = origin === "registry" || origin === "repository";
  if (isPicked && version === undefined)
    yield fault("version", "is missing. Name one, so that every run gets the same chart.");
  if (!isPicked && version !== undefined)
    yield fault("version", "is not used, since chart names one folder or archive. Delete it.");
  for (const key of ["username", "password", "caPath"].filter((each) => given[each] !== undefined)) {
    if (origin === "registry") yield fault(key, "is not used for oci://. Set it under registries.");
    if (origin === "local") yield fault(key, "is not used for a local chart. Delete it.");
  }
}

function* orderFaults(name: string, charts: Tree, known: readonly string[], path: Path): Generator<Fault> {
  for (const other of listOf(valueAt(charts, [name, "after"]))
    .map(String)
    .filter((each) => !known.includes(each)))
    yield { path, message: `${quoted(other)} is no listed chart or add-on. ${suggest(other, known)}` };
  if (chartsBefore(name, charts).includes(name))
    yield { path, message: `leads back to ${quoted(name)}, so it could never start. Break the circle.` };
}

function* loadBalancerFaults(settings: Tree): Generator<Fault> {
  const kubernetes = treeOf(settings.kubernetes);
  const path = ["kubernetes", "addons", "loadBalancer"];
  const given = valueAt(settings, path);
  if (given === true) yield { path, message: "needs addresses. Write it like {addresses: [192.0.2.64-192.0.2.79]}." };
  const proxy = treeOf(valueAt(kubernetes, ["kubeadm", "kubeProxy"]));
  const hasProxy = !(kubernetes.network === "cilium" && valueAt(kubernetes, ["cilium", "replaceKubeProxy"]));
  if (given && hasProxy && proxy.mode === "ipvs" && !valueAt(proxy, ["ipvs", "strictARP"])) {
    const message =
      "every node would answer for its addresses under IPVS. Set kubernetes.kubeadm.kubeProxy.ipvs.strictARP: true.";
    yield { path, message };
  }
  const { podsCidr, servicesCidr, virtualAddress } = { ...schema.shape.kubernetes.parse({}), ...kubernetes };
  const taken = [
    ...rawHosts(settings).map(({ name, host }) => [`the address of ${name}`, host.internalAddress ?? host.address]),
    ...Object.entries({ podsCidr, servicesCidr, virtualAddress }).map(([key, value]) => [`kubernetes.${key}`, value]),
  ];
  for (const [index, span] of listOf(treeOf(given).addresses).map(String).entries()) {
    const own = spanOf(span);
    const [owner] =
      taken.find(([, other]) => {
        const theirs = spanOf(String(other));
        return own && theirs && own[0] <= theirs[1] && theirs[0] <= own[1];
      }) ?? [];
    const message = `${span} overlaps ${String(owner)}. Choose free addresses of the nodes' network.`;
    if (owner) yield { path: [...path, "addresses", index], message };
    taken.push([span, span]);
  }
}

/** A host list is YAML 1.2, where these are texts, and a template takes any text for true. */
export function textsForFalse(settings: Tree): string[] {
  return [...leaves(settings.kubernetes, ["kubernetes"])]
    .filter(([path, value]) => path.includes("values") && /^(no|off)$/i.test(String(value)))
    .map(([path, value]) =>
      printable(
        `${formatPath(path)}: is the text ${quoted(value)}, which a chart takes for true. Write false or, if the text is meant, put it in a values file.`,
      ),
    );
}
