import { dirname } from "node:path";
import { MusterError } from "../errors";
import { type Gap, type Layer, rebasePaths } from "../layer";
import { suggest } from "../schema/suggest";
import { UNDECODED } from "../text/encoding";
import { expandHome, readLimited } from "../text/files";
import { Budget } from "../text/limits";
import { at } from "../text/place";
import { quoted } from "../text/terminal";
import { isTree, leaves, type Tree, treeOf } from "../text/tree";
import { isIni, readIni } from "./ansible/ini";
import { isAnsibleYaml, readAnsibleYaml } from "./ansible/yaml";
import { duplicateName, readDocuments, repeatedKey, VAULT } from "./documents";
import type { Entry } from "./entry";
import { fromKubeKey } from "./kubekey";
import { fromKubeKeyV4 } from "./kubekey/v4";
import { fromKubespray } from "./kubespray";
import { fromNative } from "./native";

/** Reads a file of settings, telling its format by its content. `what` says which setting named it. */
export function readLayer(file: string, what: string, budget = new Budget()): Layer {
  const text = readLimited(file, what, budget);
  if (text.startsWith(VAULT)) {
    throw new MusterError(at({ file, line: 1 }, "is encrypted. Decrypt a copy with ansible-vault, and name that."));
  }
  const layer = isIni(text)
    ? fromKubespray(readIni(file, text, budget), "Kubespray INI")
    : fromYaml(file, text, budget);
  const ofAllReadings = new Set(undecodedValues({ ...layer, ...layer.foreign?.earlier[0] }));
  const problems = [...(layer.problems ?? []), ...ofAllReadings];
  // If no host could be read, validation would only add errors that follow from these.
  if (layer.foreign && Object.keys(treeOf(layer.settings.hosts)).length === 0 && problems.length > 0) {
    throw new MusterError(problems);
  }
  const rebased = (settings: Tree): Tree => rebasePaths(settings, dirname(expandHome(file)));
  if (!layer.foreign) return { ...layer, settings: rebased(layer.settings), problems };
  const gapsOf = (reading: Pick<Layer, "settings" | "locate">, gaps: readonly Gap[]): Gap[] => [
    ...gaps.map((gap) => (gap.imported ? { ...gap, imported: rebased(gap.imported) } : gap)),
    ...[...undecodedValues({ ...layer, ...reading })].flatMap((message) =>
      ofAllReadings.has(message) ? [] : { message },
    ),
  ];
  const earlier = layer.foreign.earlier.map((each) => ({
    ...each,
    settings: rebased(each.settings),
    gaps: gapsOf(each, each.gaps),
  }));
  const foreign = { ...layer.foreign, gaps: gapsOf(layer, layer.foreign.gaps), earlier };
  return { ...layer, settings: rebased(layer.settings), problems, foreign };
}

function* undecodedValues({ source, settings, locate }: Layer): Generator<string> {
  if (!JSON.stringify(settings).includes(UNDECODED)) return;
  for (const [path, value] of leaves(settings)) {
    if (!String(value).includes(UNDECODED)) continue;
    yield at(locate?.(path) ?? { file: source }, "has bytes that are not UTF-8. Save the file as UTF-8.");
  }
}

function fromYaml(file: string, text: string, budget: Budget): Layer {
  const { documents, repeats } = readDocuments(file, text, budget);
  const ofKind = (kind: string): Entry[] => documents.filter((document) => document.like("kind").value === kind);
  const kubekey = [...ofKind("Cluster"), ...ofKind("Inventory")];
  const kindless = documents.filter(({ value }) => isTree(value) && !("kind" in value));
  const [chosen, second] = kubekey.length > 0 ? kubekey : kindless;
  if (!chosen) throw new MusterError(whyNoHostList(file, documents[0]));
  if (second) {
    const message = `a second document of settings starts here, after line ${chosen.place.line}. Keep one, or join them.`;
    throw new MusterError(at(second.place, message));
  }
  const config = ofKind("Inventory").includes(chosen) ? ofKind("Config")[0] : undefined;
  const layer = convert(chosen, config, budget);
  const [problems, warnings]: [string[], string[]] = [[], []];
  for (const repeat of repeats) {
    const { key, place, firstLine, isHost } = repeat;
    // The other tools take the later of two values, so their files may rely on it.
    if (layer.foreign && !isHost) warnings.push(at(place, repeatedKey(repeat)));
    else problems.push(at(place, duplicateName(key, firstLine)));
  }
  const skipped = documents.filter((document) => document !== chosen && document !== config).map(skippedDocument);
  return {
    ...layer,
    problems: [...problems, ...(layer.problems ?? [])],
    warnings: [...warnings, ...(layer.warnings ?? []), ...skipped],
  };
}

function skippedDocument(document: Entry): string {
  const kind = document.like("kind").text();
  const which = kind ? `this document of kind ${quoted(kind)}` : "this document";
  return at(document.place, `${which} is not honoured. Muster installs nothing from it.`);
}

function whyNoHostList(file: string, document?: Entry): string {
  // A failed export can leave an empty file. Reading it as a list of no hosts would remove them all.
  if (!document) return at({ file, line: 1 }, "is empty. Restore it, or write the settings in it.");
  const kind = document.like("kind");
  const name = kind.text();
  if (name !== undefined) {
    const remedy = name === "Config" ? "Name the Inventory file." : suggest(name, ["Cluster", "Inventory"]);
    return at(kind.place, `${quoted(name)} is not a kind of host list. ${remedy}`);
  }
  const remedy = `Write a YAML map with the hosts under "hosts", or name a KubeKey or Kubespray inventory.`;
  return at(document.place, `is not a host list. ${remedy}`);
}

function convert(document: Entry, config: Entry | undefined, budget: Budget): Layer {
  const kind = document.like("kind").value;
  if (kind === "Cluster") return fromKubeKey(document, budget);
  if (kind === "Inventory") return fromKubeKeyV4(document, config, budget);
  if (isAnsibleYaml(document)) return fromKubespray(readAnsibleYaml(document, budget), "Kubespray YAML");
  return fromNative(document);
}
