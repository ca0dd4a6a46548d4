/** The local storage class of KubeKey v4, from the third reading on. */
import { LOCAL_PATH, setLocalStorage, STORAGE_CLASS } from "../applications/local-path";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { valueOf } from "../values";
import type { Lookup } from "./production";

export function carryStorageV4(draft: Draft, find: Lookup): void {
  const option = (key: string): Entry => find("storage_class", "local", key);
  const [enabled, folder, isDefault] = [option("enabled"), option("path"), option("default")];
  // It is on by default, so any of its keys asks for it.
  const asked = [enabled, folder, isDefault].find((entry) => !entry.isBlank);
  if (!asked) return;
  if (!enabled.isBlank && !valueOf(draft, enabled, "flag")) return [folder, isDefault].forEach((entry) => entry.take());
  draft.set(LOCAL_PATH, true, asked.place);
  // KubeKey runs OpenEBS, and claims may name its class.
  draft.set([...STORAGE_CLASS, "name"], "openebs-hostpath", asked.place);
  setLocalStorage(draft, folder, isDefault);
}
