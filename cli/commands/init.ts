import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { Command } from "commander";
import * as yaml from "js-yaml";
import { MusterError } from "../../config/errors";
import { siteDefaults, withInventory } from "../../config/load";
import { DEFAULT_VERSION } from "../../config/releases/versions";
import { review } from "../../config/schema/validate";
import { type Checked, checkFile } from "../../config/summary";
import { expandHome, writing } from "../../config/text/files";
import { shellWord } from "../../config/text/shell";
import { printable, quoted } from "../../config/text/terminal";
import { merge, valueAt } from "../../config/text/tree";

const VERSION = ["kubernetes", "version"];

/** The commands of each package manager. npx refuses to run in a project that `pnpm init` made. */
const NPM = { SETUP: "", INSTALL: "npm ci", MUSTER: "npx --no muster", typed: "npx muster" };
const PNPM = {
  SETUP: "\n      - run: npm install --global pnpm",
  INSTALL: "pnpm install --frozen-lockfile",
  MUSTER: "pnpm exec muster",
  typed: "pnpm exec muster",
};

export const command = new Command("init")
  .description("write a Pulumi project and a GitHub Actions workflow into this folder")
  .argument("[file]", "a host list of any format, which is used as it is; without one, a hosts.yaml to fill in")
  .option("-s, --stack <name>", "the first stack", "dev")
  .action(init);

function template(name: string, words: Record<string, string> = {}): string {
  const text = readFileSync(join(__dirname, "../templates", name), "utf8");
  return text.replace(/__([A-Z]+)__/g, (_, word: string) => words[word] ?? "");
}

/** It is written out, so that it stays when a later release of Muster has another default. */
function defaultVersion(): string {
  return String(valueAt(merge(...siteDefaults().map(({ settings }) => settings)), VERSION) ?? DEFAULT_VERSION);
}

function lacksVersion({ settings, summary }: Checked): boolean {
  const roles = summary.hosts.flatMap((host) => host.roles);
  return valueAt(settings, VERSION) === undefined && roles.includes("control-plane");
}

/** The list's faults and warnings that the stack's settings do not fix. */
function notesOn(source: string, settings: { inventory: string }): string[] {
  const { errors, refused, gaps, warnings } = review([...siteDefaults(), ...withInventory({ source, settings })]);
  return [...errors, ...refused, ...gaps, ...warnings];
}

function init(file: string | undefined, { stack }: { stack: string }): void {
  if (!/^[a-z][\w.-]{0,99}$/i.test(stack)) {
    throw new MusterError(
      `--stack: ${quoted(stack)} cannot name a stack. Start with a letter, and use letters, digits and "-".`,
    );
  }
  const version = defaultVersion();
  const checked = file === undefined ? undefined : checkFile(file);
  const kubernetes = checked && lacksVersion(checked) ? { version } : undefined;
  const ssh = checked && valueAt(checked.settings, ["ssh", "config"]) === undefined && { config: true };
  const stackFile = `Pulumi.${stack}.yaml`;
  const { typed, ...commands } = existsSync("pnpm-lock.yaml") ? PNPM : NPM;
  const inventory = file === undefined ? "hosts.yaml" : relative(".", expandHome(file)).replaceAll(sep, "/");
  const settings = { inventory, ...(kubernetes && { kubernetes }), ...(ssh && { ssh }) };
  const notes = file === undefined ? [] : notesOn(stackFile, settings);
  const config = Object.fromEntries(Object.entries(settings).map(([key, value]) => [`muster:${key}`, value]));
  const project =
    basename(process.cwd())
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 100) || "cluster";
  const files = {
    "Pulumi.yaml": template("Pulumi.yaml", { PROJECT: JSON.stringify(project) }),
    [stackFile]: yaml.dump({ config }),
    "index.ts": template("index.ts"),
    ...(file === undefined && { "hosts.yaml": template("hosts.yaml", { VERSION: version }) }),
    ".github/workflows/cluster.yml": template("workflow.yml", { STACK: JSON.stringify(stack), ...commands }),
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
  for (const note of notes) console.error(printable(`warning: ${note}`));
  if (kubernetes) {
    const remedy = "If the cluster runs already, put its version there.";
    console.log(printable(`${inventory} names no Kubernetes version, so ${stackFile} sets ${version}. ${remedy}`));
  }
  const steps = [
    ...(file === undefined ? ["$EDITOR hosts.yaml"] : []),
    `${typed} check ${shellWord(kubernetes || ssh ? stackFile : inventory)} --hosts`,
    `pulumi stack init ${stack}`,
    "pulumi up",
  ];
  console.log(`\nNext:\n${steps.map((step) => printable(`  ${step}`)).join("\n")}`);
}

function write(path: string, text: string, flag = "wx"): void {
  writing(path, "Use a folder of your own", () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag });
  });
  console.log(`Wrote ${path}`);
}
