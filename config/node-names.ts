import type { Layer } from "./layer";
import { at, type Place } from "./text/place";
import { quoted } from "./text/terminal";
import { isTree, type Path } from "./text/tree";

/** Puts host names in lower case, as node names are, so that `Node1` in one layer merges with `node1` in another. */
export function withNodeNames(layer: Layer): Layer {
  const { source, settings, locate, foreign } = layer;
  const lowered = (path?: Path): Path | undefined =>
    path?.[0] === "hosts" && path.length > 1 ? path.with(1, String(path[1]).toLowerCase()) : path;
  if (!isTree(settings.hosts)) return layer;
  const problems = [...(layer.problems ?? [])];
  const spellings = new Map<unknown, string>();
  const hosts = Object.entries(settings.hosts).map(([name, host]) => {
    const twin = spellings.get(name.toLowerCase());
    if (twin !== undefined) {
      const place = locate?.(["hosts", name]) ?? { file: source, path: ["hosts", name] };
      problems.push(at(place, `duplicate name: ${quoted(name)} and ${quoted(twin)} are one node. Rename one.`));
    }
    spellings.set(name.toLowerCase(), name);
    return [name.toLowerCase(), host];
  });
  const locateSpelled = (path: Path): Place => {
    const name = path[0] === "hosts" ? spellings.get(path[1]) : undefined;
    return locate?.(name === undefined ? path : path.with(1, name)) ?? { file: source };
  };
  const gaps = (foreign?.gaps ?? []).map((gap) => ({ ...gap, overriddenBy: lowered(gap.overriddenBy) }));
  return {
    ...layer,
    settings: { ...settings, hosts: Object.fromEntries(hosts) },
    problems,
    locate: locateSpelled,
    foreign: foreign && { ...foreign, gaps },
  };
}
