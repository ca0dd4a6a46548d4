/** What a chart needs of the operator's own files. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MusterError } from "../errors";
import type { ChartSettings } from "../schema/applications";
import { expandHome, namesIn, readLimited } from "../text/files";
import { Budget } from "../text/limits";
import { isTree, listOf, merge, type Tree, treeOf } from "../text/tree";
import { KUBECTL_SCHEMA, parseYaml } from "../text/yaml";

function readMap(file: string, what: string): Tree {
  const [budget, problems]: [Budget, string[]] = [new Budget(), []];
  const documents = parseYaml(file, readLimited(file, what, budget), KUBECTL_SCHEMA, problems);
  budget.weigh(documents, { file });
  if (documents.length === 0)
    problems.push(
      `${file}: is empty. If it was emptied by accident, restore it. If not, write {} in it, or unlist it.`,
    );
  if (!documents.every(isTree))
    problems.push(`${file}: is not a map. Write each entry as \`key: value\`, with the space.`);
  if (problems.length > 0) throw new MusterError(problems);
  return merge(...documents.map(treeOf));
}

export function ownValues({ valuesFiles, values }: Pick<ChartSettings, "values" | "valuesFiles">): Tree {
  return merge(...valuesFiles.map((file) => readMap(file, "valuesFiles")), values);
}

/** The whole path of a local chart. */
export function localChart(path: string): string {
  if (!existsSync(expandHome(path)))
    throw new MusterError(`${path} does not exist. Correct the path or, if it is a chart's name, set repository.`);
  if (!namesIn(path, "chart")) return expandHome(path);
  const about = (folder: string): Tree => readMap(join(folder, "Chart.yaml"), "chart");
  const inner = join(path, "charts");
  const held = (namesIn(inner, "chart") ?? []).map((name) =>
    existsSync(expandHome(join(inner, name, "Chart.yaml")))
      ? about(join(inner, name)).name
      : name.replace(/-v?\d+\.\d.*\.tgz$/, ""),
  );
  // Helm's library would leave their objects out without a word.
  const missing = listOf(about(path).dependencies)
    .map((each) => String(treeOf(each).name))
    .filter((name) => !held.includes(name));
  if (missing.length === 0) return expandHome(path);
  throw new MusterError(
    `${inner} lacks the dependencies ${missing.join(", ")}. Run helm dependency build on the chart.`,
  );
}
