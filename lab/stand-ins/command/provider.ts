// Stand-in for pulumi-resource-command 1.2.1: local.Command and remote.Command, with the official provider's faults.
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { type JavaScriptValue, Struct } from "google-protobuf/google/protobuf/struct_pb";
import { servePlugin } from "../plugin";
import { loggerFor } from "./engine-log";
import { runLocal } from "./local";
import { changedNames, checked, ignoring, type Properties, reveal, UNKNOWN } from "./properties";
import { runRemote } from "./remote";
import type { Job, Output } from "./transcript";

const RUNNERS: Record<string, (job: Job<never>) => Promise<Output>> = {
  "command:local:Command": runLocal,
  "command:remote:Command": runRemote,
};
const UNSUPPORTED = ["assetPaths", "archivePaths"];
const NO_OUTPUT = { stdout: "", stderr: "" };
const UNKNOWN_OUTPUT = { stdout: UNKNOWN, stderr: UNKNOWN };

const cancellation = new AbortController();
setMaxListeners(0, cancellation.signal);

const decode = (struct: Struct | undefined): Properties => struct?.toJavaScript() ?? {};
const encode = (properties: Properties): Struct => Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);

function runnerFor(urn: string): (job: Job<never>) => Promise<Output> {
  const type = urn.split("::")[2]?.split("$").at(-1) ?? "";
  const runner = RUNNERS[type];
  if (!runner) throw new Error(`the lab's stand-in has no ${type}. Put the official provider in MUSTER_LAB_TOOLS`);
  return runner;
}

/** Runs one of a resource's commands, if it has that one. Output is never a secret, whatever the inputs are. */
async function run(urn: string, command: unknown, properties: Properties, state: Properties): Promise<Output> {
  const { stdout, stderr } = reveal({ ...NO_OUTPUT, ...state }) as Output;
  if (command === undefined) return { stdout, stderr };
  const inputs = reveal(properties) as Properties;
  const previous =
    inputs.addPreviousOutputInEnv === false
      ? {}
      : { ...(stdout && { PULUMI_COMMAND_STDOUT: stdout }), ...(stderr && { PULUMI_COMMAND_STDERR: stderr }) };
  const log = loggerFor(urn);
  const job = {
    command: reveal(command) as string,
    inputs: inputs as never,
    previous,
    log,
    cancelled: cancellation.signal,
  };
  return runnerFor(urn)(job).finally(log.flushed);
}

function check(request: rpc.CheckRequest): rpc.CheckResponse {
  runnerFor(request.getUrn());
  const inputs = decode(request.getNews());
  const failures = UNSUPPORTED.filter((name) => name in inputs).map((name) =>
    new rpc.CheckFailure().setProperty(name).setReason("the lab's stand-in does not collect files"),
  );
  return new rpc.CheckResponse().setInputs(encode(checked(inputs))).setFailuresList(failures);
}

function diff(request: rpc.DiffRequest): rpc.DiffResponse {
  const { DIFF_NONE, DIFF_SOME } = rpc.DiffResponse.DiffChanges;
  const news = ignoring(request.getIgnorechangesList(), decode(request.getNews()), decode(request.getOlds()));
  const changed = changedNames(decode(request.getOldInputs()), news);
  return new rpc.DiffResponse()
    .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
    .setDiffsList(changed)
    .setReplacesList(changed.filter((name) => name === "triggers"));
}

async function create(request: rpc.CreateRequest): Promise<rpc.CreateResponse> {
  const inputs = decode(request.getProperties());
  const output = request.getPreview() ? UNKNOWN_OUTPUT : await run(request.getUrn(), inputs.create, inputs, {});
  const id = request.getName() + randomBytes(4).toString("hex");
  return new rpc.CreateResponse().setId(id).setProperties(encode({ ...inputs, ...output }));
}

async function update(request: rpc.UpdateRequest): Promise<rpc.UpdateResponse> {
  const state = decode(request.getOlds());
  const inputs = ignoring(request.getIgnorechangesList(), decode(request.getNews()), state);
  const command = inputs.update ?? inputs.create;
  const output = request.getPreview() ? UNKNOWN_OUTPUT : await run(request.getUrn(), command, inputs, state);
  return new rpc.UpdateResponse().setProperties(encode({ ...inputs, ...output }));
}

async function remove(request: rpc.DeleteRequest): Promise<Empty> {
  const state = decode(request.getProperties());
  await run(request.getUrn(), state.delete, state, state);
  return new Empty();
}

servePlugin(ResourceProviderService, {
  getPluginInfo: () => new PluginInfo().setVersion("1.2.1"),
  configure: () => new rpc.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true),
  check,
  diff,
  create,
  update,
  delete: remove,
  // A refresh cannot see what a command did.
  read: (request: rpc.ReadRequest) =>
    new rpc.ReadResponse().setId(request.getId()).setProperties(request.getProperties()).setInputs(request.getInputs()),
  cancel: () => {
    cancellation.abort();
    return new Empty();
  },
});
