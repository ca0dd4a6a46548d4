/** Local storage, which Kubespray and KubeKey v4 both have. */
import type { Path } from "../../text/tree";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { setValue, valueOf } from "../values";

export const LOCAL_PATH: Path = ["kubernetes", "addons", "localPath"];
export const STORAGE_CLASS: Path = [...LOCAL_PATH, "values", "storageClass"];

export function setLocalStorage(draft: Draft, folder: Entry, isDefault: Entry): void {
  setValue(draft, [...STORAGE_CLASS, "defaultClass"], isDefault, "flag", true);
  const root = (valueOf(draft, folder, "text") as string | undefined)?.replace(/(?<=.)\/$/, "");
  if (root === undefined || root === "/opt/local-path-provisioner") return;
  const everyNode = { node: "DEFAULT_PATH_FOR_NON_LISTED_NODES", paths: [root] };
  draft.set([...LOCAL_PATH, "values", "nodePathMap"], [everyNode], folder.place);
}
