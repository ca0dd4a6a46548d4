import { existsSync } from "node:fs";
import { utils } from "ssh2";
import { MusterError } from "../config/errors";
import type { Login } from "../config/spec";
import { expandHome, readText } from "../config/text/files";

const USUAL_KEYS = ["~/.ssh/id_rsa", "~/.ssh/id_ed25519", "~/.ssh/id_ecdsa"];

interface LoginSecrets {
  readonly privateKey?: string;
  readonly passphrase?: string;
  readonly password?: string;
  /** The socket of an SSH agent. */
  readonly agent?: string;
  /** Describes them in an error. */
  readonly offered: string;
}

/**
 * The command provider offers a key or an agent's keys but never both, so the survey makes the same choice: a named
 * key, else the agent, else the first of the usual key files. Any error starts with `who`.
 */
export function credentialsFor(login: Login, who: string): LoginSecrets {
  const { key, password, passphrase } = login;
  const agent = agentSocket();
  const usual = agent || password !== undefined ? undefined : USUAL_KEYS.find((path) => existsSync(expandHome(path)));
  const keyPath = login.keyPath ?? usual;
  const privateKey = key ?? (keyPath && readText(keyPath, `${who}: ssh.keyPath`));
  const keyName = key === undefined ? `the key ${keyPath}` : "ssh.key";
  const using = (what?: string): string =>
    [what, password !== undefined && "the password"].filter(Boolean).join(" and ");

  if (privateKey !== undefined) {
    const plain = utils.parseKey(privateKey);
    if (!(plain instanceof Error) && plain?.isPrivateKey()) return { privateKey, password, offered: using(keyName) };
    if (!(plain instanceof Error) || !/encrypted/i.test(plain.message)) {
      throw new MusterError(
        `${who}: ${keyName} is not a private key in OpenSSH or PEM form. Name the private key's file.`,
      );
    }
    if (passphrase !== undefined) {
      if (opens(privateKey, passphrase)) return { privateKey, passphrase, password, offered: using(keyName) };
      throw new MusterError(`${who}: ssh.passphrase does not open ${keyName}. Correct it.`);
    }
    if (!agent)
      throw new MusterError(`${who}: ${keyName} has a passphrase. Set ssh.passphrase, or load it with ssh-add.`);
  }
  if (agent || password !== undefined) return { agent, password, offered: using(agent && "the SSH agent's keys") };
  throw new MusterError(`${who}: there is nothing to log in with. Set ssh.keyPath or ssh.password, or start an agent.`);
}

function agentSocket(): string | undefined {
  const socket = process.env.SSH_AUTH_SOCK;
  return socket && existsSync(socket) ? socket : undefined;
}

const opened = new Map<string, boolean>();

/** Cached, because deriving the key is slow by design and hosts mostly share one. */
function opens(privateKey: string, passphrase: string): boolean {
  const pair = `${passphrase}\0${privateKey}`;
  const result = opened.get(pair) ?? !(utils.parseKey(privateKey, passphrase) instanceof Error);
  opened.set(pair, result);
  return result;
}
