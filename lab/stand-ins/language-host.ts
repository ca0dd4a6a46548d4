// Stand-in for pulumi-language-nodejs: starts the SDK's own runner on a program. It installs and generates nothing.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPackagesResponse, type RunRequest, RunResponse } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { engineAddress, servePlugin } from "./plugin";

/** The runner's exit code once it has reported an error itself, so that the engine adds nothing. */
const ALREADY_LOGGED = 32;

/** `runtime.options` of Pulumi.yaml. */
interface Options {
  readonly typescript?: boolean;
  readonly tsconfig?: string;
  readonly nodeargs?: string;
}

const running = new Set<ChildProcess>();

function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replaceAll(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function environmentFor(request: RunRequest, { typescript = true, tsconfig }: Options): NodeJS.ProcessEnv {
  const config: Record<string, string> = {};
  request.getConfigMap().forEach((value, key) => (config[key.replace(":", ":config:")] = value));
  return {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(config),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    ...(typescript && { PULUMI_NODEJS_TYPESCRIPT: "true" }),
    ...(tsconfig && { PULUMI_NODEJS_TSCONFIG_PATH: tsconfig }),
  };
}

/** As in the official host, it is the SDK that the project itself can require, and never Muster's. */
function runnerOf(programDirectory: string): string {
  try {
    return require.resolve("@pulumi/pulumi/cmd/run", { paths: [programDirectory] });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    throw new Error("It looks like the Pulumi SDK has not been installed. Have you run pulumi install?");
  }
}

async function run(request: RunRequest): Promise<RunResponse> {
  const info = request.getInfo();
  if (!info) throw new Error("the engine did not say where the program is");
  const options = (info.getOptions()?.toJavaScript() ?? {}) as Options;
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: engineAddress(),
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd: info.getProgramDirectory(),
    parallel: String(request.getParallel()),
  };
  const args = [
    ...splitWords(options.nodeargs ?? ""),
    runnerOf(info.getProgramDirectory()),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    ...Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : [])),
    info.getEntryPoint(),
    ...request.getArgsList(),
  ];
  const env = environmentFor(request, options);
  const program = spawn(process.execPath, args, { cwd: flags.pwd, env, stdio: ["ignore", "inherit", "inherit"] });
  running.add(program);
  const [code] = (await once(program, "exit").finally(() => running.delete(program))) as [number | null];
  if (code === ALREADY_LOGGED) return new RunResponse().setBail(true);
  return new RunResponse().setError(code === 0 ? "" : `Program exited with non-zero exit code: ${code ?? -1}`);
}

servePlugin(LanguageRuntimeService, {
  run,
  getPluginInfo: () => new PluginInfo(),
  // The engine loads each provider when a resource first asks for it.
  getRequiredPackages: () => new GetRequiredPackagesResponse(),
  cancel: () => {
    for (const program of running) program.kill("SIGINT");
    return new Empty();
  },
});
