import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { Command } from "commander";
import * as yaml from "js-yaml";
import { messageOf, MusterError } from "../config/errors";
import { expandHome } from "../config/files";
import { checkFile } from "../config/summary";
import { printable, quote, shellWord } from "../config/terminal";

export function initCommand(): Command {
  return new Command("init")
    .description("write a Pulumi project and a GitHub Actions workflow into this folder")
    .argument("[file]", "a host list of any format, which is used as it is; without one, a hosts.yaml to fill in")
    .option("-s, --stack <name>", "the first stack", "dev")
    .action((file: string | undefined, { stack }: { stack: string }) => init(file, stack));
}

function template(name: string, words: Record<string, string> = {}): string {
  const text = readFileSync(join(__dirname, "templates", name), "utf8");
  return text.replace(/__([A-Z]+)__/g, (_, word: string) => words[word] ?? "");
}

function init(file: string | undefined, stack: string): void {
  if (!/^[a-z][\w.-]{0,99}$/i.test(stack)) {
    throw new MusterError(
      `--stack: ${quote(stack)} cannot name a stack. Start with a letter, and use letters, digits and "-".`,
    );
  }
  const { refusals = [], warnings = [] } = file === undefined ? {} : checkFile(file);
  const inventory = file === undefined ? "hosts.yaml" : relative(".", expandHome(file)).replaceAll(sep, "/");
  const project =
    basename(process.cwd())
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 100) || "cluster";
  const files = {
    "Pulumi.yaml": template("Pulumi.yaml", { PROJECT: JSON.stringify(project) }),
    [`Pulumi.${stack}.yaml`]: yaml.dump({ config: { "muster:inventory": inventory } }),
    "index.ts": template("index.ts"),
    ...(file === undefined && { "hosts.yaml": template("hosts.yaml") }),
    ".github/workflows/cluster.yml": template("workflow.yml", { STACK: JSON.stringify(stack) }),
  };
  const taken = Object.keys(files).filter((path) => existsSync(path));
  if (taken.length > 0) {
    const remedy = (path: string): string =>
      path === "hosts.yaml" ? "To use it, run muster init hosts.yaml" : "Move it away, or use an empty folder";
    throw new MusterError(taken.map((path) => `${path}: exists already, so nothing was written. ${remedy(path)}.`));
  }
  for (const [path, text] of Object.entries(files)) write(path, text);
  if (!existsSync("tsconfig.json")) write("tsconfig.json", template("tsconfig.json"));
  // It keeps a kubeconfig and backups out of the repository.
  write(".gitignore", `${existsSync(".gitignore") ? "\n" : ""}${template("gitignore")}`, "a");

  if (inventory.startsWith("../"))
    console.error(printable(`warning: ${inventory} is outside this folder, so CI will lack it.`));
  for (const note of [...refusals, ...warnings]) console.error(printable(`warning: ${note}`));
  const steps = [
    ...(file === undefined ? ["$EDITOR hosts.yaml"] : []),
    `npx muster check ${shellWord(inventory)} --hosts`,
    `pulumi stack init ${stack}`,
    "pulumi up",
  ];
  console.log(`\nNext:\n${steps.map((step) => printable(`  ${step}`)).join("\n")}`);
}

function write(path: string, text: string, flag = "wx"): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag });
  } catch (error) {
    throw new MusterError(`${path}: cannot be written (${messageOf(error)}). Use a folder of your own.`);
  }
  console.log(`Wrote ${path}`);
}
