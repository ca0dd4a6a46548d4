import fs from "node:fs";
import path from "node:path";
import { ensureFoundation, requireLabCanRun } from "./foundation";
import { inGroup } from "./hosts/cgroups";
import { onNetwork } from "./hosts/network";
import { type Argv, runAttached } from "./processes";
import { GATEWAY, PASSPHRASE, REGISTRY, stateDir } from "./settings";
import { ensureToolbox } from "./tools/toolbox";

/** Variables that would lead a command to the operator's own proxies, keys, clusters or accounts. */
const OPERATORS_OWN =
  /^(.*_proxy|SSH_(AUTH_SOCK|AGENT_PID)|KUBECONFIG|KUBERNETES_.*|DOCKER_.*|XDG_.*|PULUMI_(ACCESS_TOKEN|CONFIG_PASSPHRASE_FILE|CREDENTIALS_PATH))$/i;

export function labEnvironment(callers: NodeJS.ProcessEnv, toolbox: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(callers).filter(([name]) => !OPERATORS_OWN.test(name))),
    PATH: [path.join(toolbox, "bin"), path.dirname(process.execPath), callers.PATH].join(path.delimiter),
    HOME: stateDir("home"),
    MUSTER_DEFAULTS: stateDir("defaults.yaml"),
    PULUMI_HOME: toolbox,
    PULUMI_BACKEND_URL: `file://${stateDir("backend")}`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
  };
}

/** The command line that runs `argv` with the registry's name in its /etc/hosts. The machine's file stays as it is. */
function knowingRegistry(argv: Argv): Argv {
  const script = path.join(__dirname, "machine/add-name.sh");
  return ["unshare", "--mount", "--propagation=slave", "sh", script, stateDir(), `${GATEWAY} ${REGISTRY}`, ...argv];
}

/** What `lab exec` runs, for a caller that wants to start it itself. */
export async function execCommand(argv: Argv): Promise<{ argv: Argv; env: NodeJS.ProcessEnv }> {
  requireLabCanRun();
  await ensureFoundation();
  fs.mkdirSync(stateDir("backend"), { recursive: true });
  const env = labEnvironment(process.env, await ensureToolbox());
  return { argv: inGroup("commands", onNetwork(knowingRegistry(argv))), env };
}

/** Runs a command on the lab's network, and resolves to its exit code. */
export async function exec(command: Argv): Promise<number> {
  const { argv, env } = await execCommand(command);
  return runAttached(argv, { env });
}
