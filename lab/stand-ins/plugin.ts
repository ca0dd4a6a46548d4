import * as grpc from "@grpc/grpc-js";
import { messageOf } from "../../config/errors";

export const GRPC_OPTIONS = { "grpc.max_receive_message_length": 400 * 2 ** 20 };

type Handler = (request: never) => unknown;

/** Serves a Pulumi plugin on loopback. The engine reads the port from the first line of stdout. */
export function servePlugin(service: object, handlers: Record<string, Handler>): void {
  const unary =
    (handler: Handler): grpc.handleUnaryCall<unknown, unknown> =>
    (call, respond) =>
      void (async () => handler(call.request as never))().then(
        (response) => respond(null, response),
        (error: unknown) => respond({ code: grpc.status.UNKNOWN, details: messageOf(error) }),
      );
  const server = new grpc.Server(GRPC_OPTIONS);
  // gRPC answers every other method with "unimplemented", which the engine takes for an older plugin.
  server.addService(
    service as grpc.ServiceDefinition,
    Object.fromEntries(Object.entries(handlers).map(([method, handler]) => [method, unary(handler)])),
  );
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
}

/** The engine gives its address among a plugin's arguments. */
export function engineAddress(): string {
  return process.argv.findLast((argument) => /^[\d.]+:\d+$/.test(argument)) ?? "";
}
