/** The options of KubeKey's pod networks, from the third reading on. */
import { MusterError } from "../../errors";
import { attempt } from "../../named-files";
import { Budget } from "../../text/limits";
import { isTree } from "../../text/tree";
import { KUBECTL_SCHEMA, parseYaml } from "../../text/yaml";
import { NetworkOptions, setCalicoModes } from "../applications/network";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import type { Lookup } from "./production";

export function carryNetwork(draft: Draft, spec: Entry): void {
  const options = new NetworkOptions(draft);
  const option = (key: string): Entry => spec.like("network", options.name, key);
  if (options.name === "flannel") options.copy(["backend"], option("backendMode"), "text", "vxlan");
  if (options.name === "cilium")
    options.copy(["replaceKubeProxy"], spec.like("kubernetes", "disableKubeProxy"), "flag", false);
  if (options.name !== "calico") return;
  setCalicoModes(options, { ipip: option("ipipMode"), vxlan: option("vxlanMode") }, "ipip");
  options.copy(["mtu"], option("vethMTU"), "number", 0);
  options.copy(["env", "IP_AUTODETECTION_METHOD"], option("ipAutoDetectionMethod"), "text");
}

/** The `values` of Calico and flannel are for charts that Muster does not use, so they stay unused. */
export function carryNetworkV4(draft: Draft, find: Lookup): void {
  const options = new NetworkOptions(draft);
  for (const name of ["flannel", "calico", "cilium"]) {
    const version = find("cni", `${name}_version`);
    if (name === options.name) options.copy(["version"], version, "text");
    else for (const unchosen of [version, find("cni", name)]) unchosen.take();
  }
  if (options.name === "cilium") carryValues(options, find("cni", "cilium", "values"));
}

/** v4 keeps a chart's values as YAML in a text. */
function carryValues(options: NetworkOptions, entry: Entry): void {
  const { value: text, place } = entry;
  if (typeof text !== "string") return options.copy(["values"], entry, "map");
  entry.take();
  const repeats: string[] = [];
  const values = attempt(() => {
    const documents = parseYaml(place.file, text, KUBECTL_SCHEMA, repeats);
    new Budget().weigh(documents, place);
    return documents.length > 1 ? documents : documents[0];
  });
  if (values === undefined) return;
  if (!(values instanceof MusterError) && isTree(values) && repeats.length === 0)
    return options.set(["values"], values, entry);
  const message = "is not one YAML map. Correct it, or set kubernetes.cilium.values in the stack's config.";
  options.draft.refuse(place, message, ["kubernetes", "cilium", "values"]);
  options.draft.noteAsNew(place);
}
