/** The secrets that settings need and lack. A list that is checked without its stack lacks them by design. */
import { type Layer, treeAt } from "./layer";
import { merge, type Path, type Tree, treeOf, valueAt } from "./text/tree";

export function missingSecrets(settings: Tree): Path[] {
  const named = ["pools", "hosts"].flatMap((top) => Object.keys(treeOf(settings[top])).map((name) => [top, name]));
  const contents = [[], ...named].flatMap((owner) =>
    Object.entries(treeOf(valueAt(settings, [...owner, "files"])))
      .filter(([, file]) => treeOf(file).source === undefined)
      .map(([path]) => [...owner, "files", path, "content"]),
  );
  const keys = valueAt(settings, ["backups", "s3"]) ? ["accessKey", "secretKey"] : [];
  return [...contents, ...keys.map((key) => ["backups", "s3", key])].filter(
    (path) => valueAt(settings, path) === undefined,
  );
}

/** Lets the rest of the settings be judged. Only for a command that builds nothing. */
export function standIns(paths: readonly Path[]): Layer {
  return { source: "stack config", settings: merge(...paths.map((path) => treeAt(path, "unknown"))) };
}
