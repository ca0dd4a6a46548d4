/** The `addons` of a KubeKey `Cluster` as charts and manifests, from the third reading on. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { originOf } from "../../charts";
import { treeAt } from "../../layer";
import { expandHome } from "../../text/files";
import { quoted } from "../../text/terminal";
import { formatPath, type Path, type Tree, valueAt } from "../../text/tree";
import { applySet, BadAssignment } from "../applications/helm-set";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { setValue, valueOf } from "../values";

const MANIFESTS: Path = ["kubernetes", "manifests"];
/** For `muster import`. It is no checksum, name of a release or map of values, so the list stays refused. */
const PLACEHOLDER = "FILL IN";

const isUrl = (text: string): boolean => /^https?:\/\//.test(text);

/** KubeKey's paths are often those of the machine that ran it. That does not make the host list a broken one. */
function isMissing({ top }: Draft, path: string): boolean {
  return !existsSync(path.startsWith("~/") ? expandHome(path) : resolve(dirname(expandHome(top.file)), path));
}

export function carryAddons(draft: Draft, addons: Entry): void {
  const releases = new Set<string>();
  let previous: string | undefined;
  for (const addon of addons.items()) {
    const [name, chart] = [addon.like("name"), addon.like("sources", "chart")];
    const release = name.text();
    // Muster always waits, and has its own deadlines.
    for (const entry of [addon.like("retries"), addon.like("delay"), chart.like("wait")]) entry.take();
    // KubeKey skips such a chart too. Its other keys stay unused.
    if (chart.like("name").text() === undefined) continue;
    draft.noteAsNew(addon.place);
    if (release === undefined || releases.has(release)) {
      const imported = treeAt(["kubernetes", "charts", PLACEHOLDER, "chart"], chart.like("name").value);
      draft.refuse(name.place, "names the chart's release. Give each add-on a name of its own.", undefined, imported);
      chart.take();
      continue;
    }
    const path = ["kubernetes", "charts", release];
    const lost = carryChart(draft, path, chart);
    setValue(draft, [...path, "namespace"], addon.like("namespace"), "text");
    draft.append([...path, "after"], previous, addon.place);
    releases.add(release);
    if (lost === undefined) previous = release;
    else refuseChart(draft, path, lost);
  }
  carryManifests(draft, addons.items());
}

function refuseChart(draft: Draft, path: Path, lost: string): void {
  const message = `${quoted(lost)} does not exist. Correct it, or give the chart with its values as ${formatPath(path)} in the stack's config.`;
  const setting = [...path, "chart"];
  draft.refuse(draft.locate(setting), message, setting, treeAt(path, valueAt(draft.settings, path)));
  draft.delete(path);
}

/** Returns the chart's path if it is a local one that does not exist. */
function carryChart(draft: Draft, path: Path, source: Entry): string | undefined {
  const [name, repo, version] = [source.like("name"), source.like("repo"), source.like("version")];
  const [folder, repository] = [source.like("path").text(), repo.text()];
  const chart = repository === undefined && folder ? join(folder, String(name.value)) : String(name.value);
  draft.set([...path, "chart"], chart, name.place);
  draft.set([...path, "repository"], repository, repo.place);
  // Written even if it is missing, so that the refusal names this key. Helm ignores that of a folder or an archive.
  const exact = valueOf(draft, version, "text");
  const origin = originOf({ chart, repository });
  if (origin === "repository" || origin === "registry") draft.write([...path, "version"], exact, version.place);
  const file = source.like("valuesFile");
  carryValuesFile(draft, [...path, "valuesFiles"], file);
  carryValues(draft, [...path, "values"], source.like("values"), !file.isBlank);
  return origin === "local" && isMissing(draft, chart) ? chart : undefined;
}

function carryValuesFile(draft: Draft, path: Path, entry: Entry): void {
  const file = valueOf(draft, entry, "text") as string | undefined;
  if (file === undefined) return;
  const remedy = `or set ${formatPath(path)} in the stack's config.`;
  if (isUrl(file)) {
    draft.refuse(entry.place, `is a URL, whose content may change. Download it and name the file, ${remedy}`, path);
  } else if (isMissing(draft, file)) {
    draft.refuse(entry.place, `${quoted(file)} does not exist. Correct it, ${remedy}`, path, treeAt(path, [file]));
  } else draft.set(path, [file], entry.place);
}

function carryValues(draft: Draft, path: Path, lines: Entry, hasFile: boolean): void {
  const values: Tree = {};
  for (const line of lines.items()) {
    const text = line.take();
    try {
      if (typeof text !== "string") throw new BadAssignment("is not KEY=VALUE");
      const hasIndex = applySet(values, text).some((keys) => keys.some((key) => typeof key === "number"));
      if (hasIndex && hasFile)
        draft.warn(line.place, "replaces any such list of valuesFile whole. Helm would change only that item.");
    } catch (error) {
      if (!(error instanceof BadAssignment)) throw error;
      // No later layer overrides this: one value of the stack's would hide that this line is lost.
      draft.refuse(line.place, `${error.message}. Correct it.`, undefined, treeAt(path, PLACEHOLDER));
    }
  }
  if (Object.keys(values).length > 0) draft.set(path, values, lines.place);
}

function carryManifests(draft: Draft, addons: readonly Entry[]): void {
  const listed = new Map<string, unknown>();
  const faults: [Entry, string][] = [];
  for (const addon of addons) {
    const [source, namespace] = [addon.like("sources", "yaml"), addon.like("namespace")];
    const paths = source.like("path").items();
    if (paths.length === 0) continue;
    if ((namespace.text() ?? "default") !== "default")
      draft.warn(
        namespace.place,
        "is not honoured for sources.yaml. An object that names no namespace goes in default.",
      );
    const isTemplate = source.like("values").entries().length > 0;
    source.like("values").take();
    for (const item of paths) {
      const path = item.text();
      if (path === undefined || listed.has(path)) continue;
      const [imported, fault] = manifestAt(draft, path, isTemplate);
      listed.set(path, imported);
      draft.noteAsNew(item.place);
      if (fault) faults.push([item, fault]);
      else draft.append(MANIFESTS, path, item.place);
    }
  }
  const imported = treeAt(MANIFESTS, [...listed.values()]);
  for (const [index, [{ place }, fault]] of faults.entries()) {
    const message = `${fault}, or list all manifests under kubernetes.manifests in the stack's config.`;
    draft.refuse(place, message, MANIFESTS, index === 0 ? imported : {});
  }
}

/** What `muster import` writes for it, and why it is refused, if it is. */
function manifestAt(draft: Draft, path: string, isTemplate: boolean): [imported: unknown, fault?: string] {
  if (isUrl(path)) {
    const fault =
      "is a URL with no checksum, which Muster takes only as {url: URL, sha256: SUM}. Name a downloaded copy";
    return [{ url: path, sha256: PLACEHOLDER }, fault];
  }
  if (isTemplate) return [{}, "is a template that only KubeKey fills in. Name the filled-in file and delete values"];
  return isMissing(draft, path) ? [path, `${quoted(path)} does not exist. Correct it`] : [path];
}
