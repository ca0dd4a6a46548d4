/** How nodes and operators reach the API. */
import { isLoopback, joinPort, splitPort } from "../../config/addresses";
import { type HostSpec, isControlPlane, type Spec } from "../../config/spec";

export const API_PORT = 6443;
const PROXY = "127.0.0.1:6444";

export function withPort(address: string): string {
  const { host, port = API_PORT } = splitPort(address);
  return joinPort(host, port);
}

/** What nodes use: the operator's load balancer, or else the proxy that each node runs. */
export function clusterEndpoint({ kubernetes }: Spec): string {
  return withPort(kubernetes.endpoint ?? PROXY);
}

export function proxyBackends(spec: Spec): string[] {
  return spec.kubernetes.endpoint ? [] : spec.hosts.filter(isControlPlane).map((host) => host.internalAddress);
}

/** What the exported kubeconfig names. An SSH port forwarded on loopback says nothing about where the API is. */
export function operatorEndpoint({ kubernetes }: Spec, primary: HostSpec): string {
  const listed = kubernetes.apiAddress ?? kubernetes.virtualAddress;
  return listed ? withPort(listed) : ownEndpoint(primary);
}

export function ownEndpoint(primary: HostSpec): string {
  return joinPort(isLoopback(primary.address) ? primary.internalAddress : primary.address, API_PORT);
}

export function proxyConfig(backends: readonly string[]): string {
  const servers = backends.map((address) => `  server ${address} ${address}:${API_PORT}`);
  return [
    "global",
    "  maxconn 4000",
    "  spread-checks 30",
    "defaults",
    "  mode tcp",
    "  option redispatch 1",
    "  retries 3",
    "  timeout connect 3s",
    "  timeout check 10s",
    // Watches and `kubectl logs -f` idle for a long time.
    "  timeout client 4h",
    "  timeout server 4h",
    // Ends only a dead server's connections. A busy one keeps them, or all clients would reconnect at once.
    "  default-server tcp-ut 10s",
    "frontend api",
    `  bind ${PROXY}`,
    // While none is ready, a server's own answer is of more use than a closed connection.
    "  use_backend any if { nbsrv(ready) eq 0 }",
    "  default_backend ready",
    "backend ready",
    "  option httpchk GET /readyz",
    // Each check costs a TLS handshake from every node. So checks are rare, and a failed connection starts one.
    "  default-server check check-ssl verify none inter 20s fastinter 1s downinter 10s rise 1 fall 3",
    "  default-server observe layer4 error-limit 1",
    ...servers,
    "backend any",
    ...servers,
    "",
  ].join("\n");
}
