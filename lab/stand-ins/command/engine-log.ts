import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import { engineAddress } from "../plugin";
import type { Logger } from "./transcript";

const engine = new EngineClient(engineAddress(), credentials.createInsecure());

/** Logs against one resource, in order. `flushed` resolves once the engine has every line so far. */
export function loggerFor(urn: string): Logger & { flushed(): Promise<unknown> } {
  let queue: Promise<unknown> = Promise.resolve();
  const send = (severity: LogSeverity, message: string, ephemeral: boolean): void => {
    const request = new LogRequest().setUrn(urn).setSeverity(severity).setMessage(message).setEphemeral(ephemeral);
    queue = queue.then(() => new Promise((resolve) => engine.log(request, resolve)));
  };
  return {
    status: (line) => send(LogSeverity.INFO, line, true),
    warn: (message) => send(LogSeverity.WARNING, message, false),
    flushed: () => queue,
  };
}
