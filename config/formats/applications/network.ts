/** The pod network's options that KubeKey and Kubespray share, under other names. */
import { quoted } from "../../text/terminal";
import { type Path, valueAt } from "../../text/tree";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { type ValueKind, valueOf } from "../values";

/** The options of the network that the file chooses. They go if a later layer chooses another. */
export class NetworkOptions {
  readonly name: string;

  constructor(readonly draft: Draft) {
    this.name = String(valueAt(draft.settings, ["kubernetes", "network"]));
  }

  set(path: Path, value: unknown, from: Entry): void {
    if (value === undefined) return;
    const isChosen = (merged: unknown): boolean => valueAt(merged, ["kubernetes", "network"]) === this.name;
    this.draft.setIf(isChosen, ["kubernetes", this.name, ...path], value, from.place);
  }

  /** Sets it, unless it has the value `usual`. */
  copy(path: Path, entry: Entry, kind: ValueKind, usual?: unknown): void {
    const value = valueOf(this.draft, entry, kind);
    if (value !== usual) this.set(path, value, entry);
  }
}

const CALICO_MODES = new Map([
  ["always", ""],
  ["crosssubnet", "-cross-subnet"],
  ["never", undefined],
  ["off", undefined],
]);

/**
 * Calico has a mode for each tunnel. `usual` is the tunnel that the file's own tool turns on. Returns the encapsulation,
 * unless the file names no mode or a wrong one.
 */
export function setCalicoModes(
  options: NetworkOptions,
  modes: Record<"ipip" | "vxlan", Entry>,
  usual: "ipip" | "vxlan",
): string | undefined {
  const { draft } = options;
  const refuse = ({ place }: Entry, cause: string): undefined => {
    const message = `${cause}, or set kubernetes.calico.encapsulation in the stack's config.`;
    draft.refuse(place, message, ["kubernetes", "calico", "encapsulation"]);
    draft.noteAsNew(place);
  };
  const named = Object.entries(modes).flatMap(([tunnel, entry]) => {
    const mode = (valueOf(draft, entry, "text") as string | undefined)?.toLowerCase();
    return mode === undefined ? [] : [{ tunnel, entry, mode }];
  });
  const wrong = named.find(({ mode }) => !CALICO_MODES.has(mode))?.entry;
  if (wrong) return refuse(wrong, `${quoted(wrong.value)} is not a mode. Write Always, CrossSubnet or Never`);
  const [on, rival] = named.filter(({ mode }) => CALICO_MODES.get(mode) !== undefined);
  if (rival) return refuse(rival.entry, "is on beside IP in IP, but Calico takes one tunnel. Set one of them to Never");
  if (!named[0]) return undefined;
  const otherwise = named.some(({ tunnel }) => tunnel === usual) ? "none" : usual;
  const encapsulation = on ? `${on.tunnel}${CALICO_MODES.get(on.mode)}` : otherwise;
  if (encapsulation !== "ipip") options.set(["encapsulation"], encapsulation, (on ?? named[0]).entry);
  return encapsulation;
}
