import { dirname } from "node:path";
import { UNDECODED } from "../text/encoding";
import { MusterError } from "../errors";
import { expandHome, readLimited } from "../text/files";
import { type Layer, rebasePaths } from "../layer";
import { Budget } from "../text/limits";
import { at } from "../text/place";
import { suggest } from "../schema/suggest";
import { quoted } from "../text/terminal";
import { isTree, leaves, treeOf } from "../text/tree";
import { isIni, readIni } from "./ansible/ini";
import { isAnsibleYaml, readAnsibleYaml } from "./ansible/yaml";
import { readDocuments, repeatedKey, VAULT } from "./documents";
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
  const problems = [...(layer.problems ?? []), ...undecodedValues(layer)];
  // Without a single host, whatever else could be said is a consequence.
  if (layer.foreign && Object.keys(treeOf(layer.settings.hosts)).length === 0 && problems.length > 0) {
    throw new MusterError(problems);
  }
  return { ...layer, settings: rebasePaths(layer.settings, dirname(expandHome(file))), problems };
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
  if (chosen && second) {
    throw new MusterError(
      at(
        second.place,
        `a second document of settings starts here, after line ${chosen.place.line}. Keep one, or join them.`,
      ),
    );
  }
  if (!chosen) {
    const [first] = documents;
    if (first) throw new MusterError(whyNoHostList(first));
    // Taken for a list of no hosts, a file that a failed export left empty would remove them all.
    throw new MusterError(at({ file, line: 1 }, "is empty. Restore it, or write the settings in it."));
  }
  const config = ofKind("Inventory").includes(chosen) ? ofKind("Config")[0] : undefined;
  const layer = convert(chosen, config, budget);
  const skipped = documents
    .filter((document) => document !== chosen && document !== config)
    .map((document) => {
      const kind = document.like("kind").text();
      return at(
        document.place,
        `this document${kind ? ` of kind ${quoted(kind)}` : ""} is not honoured. Muster installs nothing from it.`,
      );
    });
  // The other tools take the later of two values, so their files may rely on it.
  const isFatal = ({ isHost }: { isHost?: boolean }): boolean => !layer.foreign || isHost === true;
  const duplicates = repeats
    .filter(isFatal)
    .map(({ key, place, firstLine }) =>
      at(place, `duplicate name ${quoted(key)}, also on line ${firstLine}. Rename or delete one of the two.`),
    );
  const overridden = repeats.filter((each) => !isFatal(each)).map((each) => at(each.place, repeatedKey(each)));
  return {
    ...layer,
    problems: [...duplicates, ...(layer.problems ?? [])],
    warnings: [...overridden, ...(layer.warnings ?? []), ...skipped],
  };
}

function whyNoHostList(document: Entry): string {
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
