/**
 * Helm and Kustomize, as Pulumi's Kubernetes provider has them built in. The provider is started here and not by the
 * engine, so that the `muster` commands can render too, and so that no value goes into the state or a log.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { ResourceProviderService as service } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { ConfigureRequest, InvokeRequest, type InvokeResponse } from "@pulumi/pulumi/proto/provider_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { MusterError } from "../errors";
import { listOf } from "../text/tree";
import { call } from "./programs";

const PROGRAM = "pulumi-resource-kubernetes";
const OPTIONS = { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 };

/** The one that the engine would take. */
async function findProgram(): Promise<string> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, PROGRAM));
  const manifest = readFileSync(require.resolve("@pulumi/kubernetes/package.json"), "utf8");
  const { version } = (JSON.parse(manifest) as { pulumi: { version: string } }).pulumi;
  const home = process.env.PULUMI_HOME ?? join(homedir(), ".pulumi");
  const installed = join(home, "plugins", `resource-kubernetes-v${version}`, PROGRAM);
  const found = [...onPath, installed].find((file) => existsSync(file));
  if (found) return found;
  await call(
    ["pulumi", "plugin", "install", "resource", "kubernetes", version],
    (cause) => `Pulumi's Kubernetes provider ${version} renders it, and cannot be installed: ${cause}. Install it.`,
  );
  return installed;
}

export interface Provider {
  /** Gives the documents that the function renders. */
  invoke(token: string, args: Record<string, string>): Promise<unknown[]>;
  stop(): void;
}

export async function startProvider(): Promise<Provider> {
  const program = await findProgram();
  const child = spawn(program, { stdio: ["ignore", "pipe", "ignore"] });
  const end = (): void => void child.kill();
  process.once("exit", end);
  const [port] = (await Promise.race([once(child.stdout, "data"), once(child, "close")]).catch(() => [])) as unknown[];
  if (!Buffer.isBuffer(port)) throw new MusterError(`${program} does not start. Delete it, and run pulumi install.`);
  const client = new grpc.Client(`127.0.0.1:${parseInt(port.toString())}`, grpc.credentials.createInsecure(), OPTIONS);
  const ask = <Request, Response>(
    method: grpc.MethodDefinition<Request, Response>,
    request: Request,
  ): Promise<Response> =>
    new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        method.path,
        method.requestSerialize,
        method.responseDeserialize,
        request,
        (error, response) => (error ? reject(new MusterError(error.details)) : resolve(response as Response)),
      );
    });
  const settings = new ConfigureRequest();
  // With no kubeconfig it would ask the operator's own cluster. With one that it cannot read, it asks none.
  settings.getVariablesMap().set("kubernetes:config:kubeconfig", "no cluster");
  const configured = ask(service.configure, settings);
  return {
    async invoke(token, args) {
      await configured;
      const request = new InvokeRequest().setTok(token).setArgs(Struct.fromJavaScript(args));
      const response = await ask<InvokeRequest, InvokeResponse>(service.invoke, request);
      return listOf(response.getReturn()?.toJavaScript().result);
    },
    stop() {
      client.close();
      process.off("exit", end);
      end();
    },
  };
}
