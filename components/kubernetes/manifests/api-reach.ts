/** Only the objects of manifests, charts and add-ons need the API from the operator's machine. All else needs only SSH. */
import { connect } from "node:net";
import { isLoopback, joinPort, splitPort } from "../../../config/addresses";
import { MusterError } from "../../../config/errors";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import { API_PORT, operatorEndpoint, ownEndpoint } from "../../../plan/kubernetes/endpoint";

const CONNECT_SECONDS = 5;

/** Throws if no control plane's API port can be reached. If this run may still make it reachable, it returns a warning. */
export async function checkApiReach(spec: Spec): Promise<string | undefined> {
  const controlPlanes = spec.hosts.filter(isControlPlane).filter(({ pending }) => !pending);
  const [first] = controlPlanes;
  // The provider would go through that proxy, so a direct connection proves nothing.
  if (!first || process.env.HTTPS_PROXY || process.env.https_proxy) return undefined;
  // A floating address is on their network, and this run may be the one that brings it.
  const endpointOf = (host: HostSpec): string =>
    spec.kubernetes.apiAddress ? operatorEndpoint(spec, host) : ownEndpoint(host);
  const endpoints = [...new Set(controlPlanes.map(endpointOf))];
  const reached = await Promise.any(endpoints.map(tryToConnect)).catch(() => false);
  if (reached) return undefined;

  const { host, port = API_PORT } = splitPort(operatorEndpoint(spec, first));
  const local = isLoopback(host) ? joinPort(host, port) : `127.0.0.1:${API_PORT}`;
  const { manifests, charts } = spec.kubernetes;
  const setting = manifests.length > 0 ? "manifests" : Object.keys(charts).length > 0 ? "charts" : "addons";
  const message = [
    `${describeHost(first)}: kubernetes.${setting} needs the API, and this machine cannot reach ${endpoints.join(" or ")}. Forward it, and leave that running:`,
    ...(isLoopback(host) ? [] : [`pulumi config set --path muster:kubernetes.apiAddress ${local}`]),
    "muster tunnel",
  ].join("\n    ");
  const isBalancer = spec.kubernetes.apiAddress !== undefined && !isLoopback(host);
  if (isBalancer || (spec.system.openFirewall && !isLoopback(host))) return message;
  throw new MusterError(message);
}

/** A host that refuses is reachable, and has no cluster yet. On loopback, a refusal means that no SSH forward runs. */
function tryToConnect(endpoint: string): Promise<true> {
  const { host, port = API_PORT } = splitPort(endpoint);
  const socket = connect({ host, port, timeout: CONNECT_SECONDS * 1000 });
  return new Promise<true>((resolve, reject) => {
    socket
      .on("connect", () => resolve(true))
      .on("timeout", () => reject(new Error("no answer")))
      .on("error", (error: NodeJS.ErrnoException) =>
        error.code === "ECONNREFUSED" && !isLoopback(host) ? resolve(true) : reject(error),
      );
  }).finally(() => socket.destroy());
}
