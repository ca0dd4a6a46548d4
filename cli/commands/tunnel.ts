import { once } from "node:events";
import { createServer } from "node:net";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { Command } from "commander";
import type { Client, ClientChannel } from "ssh2";
import { isLoopback, joinPort, splitPort } from "../../config/addresses";
import { messageOf, MusterError } from "../../config/errors";
import { describeHost, type HostSpec, isControlPlane } from "../../config/spec";
import { API_PORT } from "../../plan/kubernetes/endpoint";
import { dial } from "../../ssh/dial";
import { LIST_ARGUMENT, specOf } from "./live";

export const command = new Command("tunnel")
  .description("forward the cluster's API to this machine over SSH, until it is interrupted")
  .argument(...LIST_ARGUMENT)
  .action(tunnel);

/** Keeps its logins, and stays with the control plane that last served. */
class Way {
  private readonly logins = new Map<HostSpec, Promise<Client>>();

  constructor(private hosts: readonly HostSpec[]) {}

  async first<T>(use: (client: Client, host: HostSpec) => Promise<T>): Promise<T> {
    const faults: string[] = [];
    for (const host of this.hosts) {
      try {
        const result = await use(await this.loginTo(host), host);
        this.hosts = [host, ...this.hosts.filter((other) => other !== host)];
        return result;
      } catch (error) {
        const cause = `does not forward to its API server (${messageOf(error)}). Check that, and AllowTcpForwarding.`;
        faults.push(error instanceof MusterError ? error.message : `${describeHost(host)}: ${cause}`);
      }
    }
    throw new MusterError(faults);
  }

  private loginTo(host: HostSpec): Promise<Client> {
    const known = this.logins.get(host);
    if (known) return known;
    const forget = (): boolean => this.logins.delete(host);
    const login = dial(host);
    this.logins.set(host, login);
    login.then((client) => client.on("close", forget), forget);
    return login;
  }
}

async function tunnel(file: string | undefined): Promise<void> {
  const { hosts, kubernetes } = specOf(file);
  if (!hosts.some(isControlPlane)) throw new MusterError("the list has no Kubernetes control plane. Add one.");
  const listed = splitPort(kubernetes.apiAddress ?? "");
  const { host = "127.0.0.1", port = API_PORT } = isLoopback(listed.host) ? listed : {};
  const local = joinPort(host, port);
  const way = new Way(hosts.filter(isControlPlane));
  const forward = (client: Client, { internalAddress }: HostSpec): Promise<ClientChannel> =>
    promisify<ClientChannel>((done) => client.forwardOut("127.0.0.1", 0, internalAddress, API_PORT, done))();
  const server = createServer({ noDelay: true }, (socket) => {
    // Either end may hang up at any time.
    socket.on("error", () => {});
    way.first(forward).then(
      (channel) => pipeline(socket, channel, socket, () => channel.close()),
      (error: unknown) => (console.error(`muster: ${messageOf(error)}`), socket.destroy()),
    );
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new MusterError(`cannot listen on ${local} (${messageOf(error)}). Give kubernetes.apiAddress another port.`);
  });
  // Only a login, since the cluster may not be built yet.
  const through = await way
    .first(async (_, each) => describeHost(each))
    .catch((error: unknown) => {
      server.close();
      throw error;
    });
  console.log(`The API is at https://${local}, through ${through}. Leave this running.`);
  if (!isLoopback(listed.host))
    console.log(`For the stack to use it: pulumi config set --path muster:kubernetes.apiAddress ${local}`);
}
