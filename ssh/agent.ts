/** The operator's SSH agent, which may have ended since SSH_AUTH_SOCK was set, as in an old tmux window. */
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** SSH_AGENTC_REQUEST_IDENTITIES, after its length. */
const LIST_KEYS = Buffer.from([0, 0, 0, 1, 11]);
const ANSWER_SECONDS = 5;

const stale = new Set<string | undefined>();
/** Every login asks, and one try answers them all. */
const tried = new Map<string, Promise<void>>();

export function agentSocket(): string | undefined {
  const path = process.env.SSH_AUTH_SOCK;
  return path && existsSync(path) && !stale.has(path) ? path : undefined;
}

/** From then on, `agentSocket` and `socketForProvider` go by the answer. On Windows the provider ignores the variable. */
export async function isAgentStale(): Promise<boolean> {
  const path = process.env.SSH_AUTH_SOCK;
  if (!path || process.platform === "win32") return false;
  if (!tried.has(path)) tried.set(path, tryAgent(path));
  await tried.get(path);
  return stale.has(path);
}

async function tryAgent(path: string): Promise<void> {
  const socket = connect(path);
  await once(socket, "connect").catch(() => stale.add(path));
  socket.destroy();
}

let emptySocket: string | undefined;

/** The command provider dials SSH_AUTH_SOCK even if it has a key, and fails if nothing listens. So this process listens. */
export function socketForProvider(): string | undefined {
  if (!stale.has(process.env.SSH_AUTH_SOCK)) return undefined;
  if (emptySocket) return emptySocket;
  const folder = mkdtempSync(join(tmpdir(), "muster-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  emptySocket = join(folder, "no-agent");
  createServer((socket) => socket.destroy())
    .listen(emptySocket)
    .unref();
  return emptySocket;
}

/** What the agent holds and ssh2 passes over in silence. */
export async function unusableIn(path: string): Promise<string[]> {
  const socket = connect(path).setEncoding("latin1");
  socket.write(LIST_KEYS);
  const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  const keys = String(await once(socket, "data", { signal }).catch(() => ""));
  socket.destroy();
  return [
    ...(keys.includes("-cert-v01@openssh.com") ? ["a certificate"] : []),
    ...(/sk-(ssh|ecdsa)-/.test(keys) ? ["a FIDO key"] : []),
  ];
}
