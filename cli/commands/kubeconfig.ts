import { existsSync, mkdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { Command, Option } from "commander";
import * as yaml from "js-yaml";
import { loginFor, type Person } from "../../components/kubernetes/sign-in";
import { MusterError } from "../../config/errors";
import { minorOf } from "../../config/releases/versions";
import { describeHost } from "../../config/spec";
import { expandHome, readText, writing } from "../../config/text/files";
import { quoted } from "../../config/text/terminal";
import { isTree, listOf, type Tree, treeOf } from "../../config/text/tree";
import { operatorEndpoint } from "../../plan/kubernetes/endpoint";
import { asFound } from "../../plan/kubernetes/inherited";
import { exportedKubeconfig } from "../../plan/render/kubeadm";
import { findCluster, LIST_ARGUMENT, specOf } from "./live";

interface Options {
  readonly user?: string;
  readonly group: string[];
  readonly for: string;
  readonly output?: string;
  readonly merge?: boolean;
}

export const command = new Command("kubeconfig")
  .description("write a short-lived kubeconfig for a person, or merge the administrator's into your own")
  .argument(...LIST_ARGUMENT)
  .option("--user <name>", "the person's name, as RBAC knows it")
  .option(
    "--group <name>",
    "one of that person's groups; repeat it for more",
    (name, all: string[]) => [...all, name],
    [],
  )
  .option("--for <time>", "how long it lasts, from 10m to 30d", "8h")
  .addOption(new Option("-o, --output <path>", "a new file to write (default: standard output)").conflicts("merge"))
  .option("--merge", "add it to your own kubeconfig; without --user, it is the administrator's")
  .action(kubeconfig);

const SECONDS = { m: 60, h: 3600, d: 86400 };

export function personOf({ user, group: groups, for: time, merge }: Options): Person | undefined {
  if (user === undefined && merge && groups.length === 0) return undefined;
  if (!user)
    throw new MusterError(
      "--user: is missing. Name the person, or use --merge alone for the administrator's kubeconfig.",
    );
  const reserved = [user, ...groups].find((name) => /^(system|kubeadm):|^$/.test(name));
  if (reserved !== undefined) {
    throw new MusterError(
      `${quoted(reserved)} is empty or one of Kubernetes' own names. Use another, and bind a role to it.`,
    );
  }
  const [, count, unit] = /^(\d+)([mhd])$/.exec(time) ?? [];
  const seconds = Number(count) * SECONDS[unit as keyof typeof SECONDS];
  if (seconds >= 10 * SECONDS.m && seconds <= 30 * SECONDS.d) return { user, groups, seconds };
  throw new MusterError(
    `--for: ${quoted(time)} is not a time from 10m to 30d. Write it like 8h. A certificate cannot be revoked.`,
  );
}

async function kubeconfig(file: string | undefined, options: Options): Promise<void> {
  const { output, merge } = options;
  const person = personOf(options);
  if (output !== undefined && existsSync(output))
    throw new MusterError(`${output}: exists already. Name another file.`);
  const spec = specOf(file);
  const { primary, cluster, probes } = await findCluster(spec);
  const mark = probes.get(primary.name)?.facts?.mark;
  if (!mark) throw new MusterError(`${describeHost(primary)}: belongs to no stack. Adopt its cluster first.`);
  if (person && minorOf(cluster.kubeadm.kubernetesVersion ?? "") < 22) {
    throw new MusterError("--user: before Kubernetes 1.22 a certificate would last a year. Upgrade first.");
  }
  const name = `${mark.project}-${mark.stack}`;
  const login = person && { name: `${person.user}@${name}`, user: await loginFor(primary, person) };
  const text = exportedKubeconfig(cluster.adminConf, operatorEndpoint(asFound(spec, cluster), primary), name, login);
  if (merge) {
    const path = process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? "~/.kube/config";
    mergeInto(expandHome(path), text);
    console.log(`${path} has the context ${login?.name ?? name}.`);
  } else if (output === undefined) {
    process.stdout.write(text);
  } else {
    writing(output, "Name another file", () => writeFileSync(output, text, { mode: 0o600, flag: "wx" }));
    console.log(`Wrote ${output}. It lasts ${options.for}.`);
  }
}

function readKubeconfig(path: string): Tree {
  const text = readText(path, "--merge");
  let cause = "is not a kubeconfig";
  try {
    const own = yaml.load(text, { schema: yaml.CORE_SCHEMA }) ?? {};
    if (isTree(own) && (own.kind ?? "Config") === "Config") return own;
  } catch (error) {
    // Its message would quote the file.
    cause = `is not valid YAML at line ${((error as yaml.YAMLException).mark?.line ?? 0) + 1}`;
  }
  throw new MusterError(`${path}: ${cause}, so it is left as it is. Correct it, or name another in KUBECONFIG.`);
}

/** Replaces the entries of the same names. The current context stays, if there is one. */
export function mergeInto(given: string, text: string): void {
  const path = existsSync(given) ? realpathSync(given) : given;
  const [own, added] = [existsSync(path) ? readKubeconfig(path) : {}, treeOf(yaml.load(text))];
  const merged: Tree = { ...added, ...own, "current-context": own["current-context"] || added["current-context"] };
  for (const key of ["clusters", "users", "contexts"]) {
    const [entry] = listOf(added[key]);
    merged[key] = [...listOf(own[key]).filter((each) => treeOf(each).name !== treeOf(entry).name), entry];
  }
  writing(path, "Name another in KUBECONFIG", () => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.${process.pid}`, yaml.dump(merged, { lineWidth: -1 }), { mode: 0o600 });
    renameSync(`${path}.${process.pid}`, path);
  });
}
