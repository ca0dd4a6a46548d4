import { existsSync } from "node:fs";
import { utils } from "ssh2";
import { MusterError } from "../config/errors";
import type { Login } from "../config/spec";
import { expandHome, readText } from "../config/text/files";
import { agentSocket, unusableIn } from "./agent";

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
    if (/^\S+-cert-v01@openssh\.com /.test(privateKey))
      throw new MusterError(`${who}: ${keyName} is a certificate, which Muster cannot use. Name a private key's file.`);
    if (isFido(privateKey))
      throw new MusterError(`${who}: ${keyName} is a FIDO key, which Muster cannot use. Name another in ssh.keyPath.`);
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

/** Even a key with a passphrase has its type in plain text. */
function isFido(privateKey: string): boolean {
  return /sk-(ssh|ecdsa)-/.test(Buffer.from(privateKey.replace(/-----.*-----/g, ""), "base64").toString("latin1"));
}

/** What ssh would have tried beside these credentials, as a sentence for a refused login. */
export async function passedOver({ keyPath }: Login, agent: string | undefined): Promise<string> {
  const held = agent ? (await unusableIn(agent)).map((kind) => `${kind} in the agent`) : [];
  if (keyPath && existsSync(expandHome(`${keyPath}-cert.pub`))) held.push(`the certificate ${keyPath}-cert.pub`);
  return held.length > 0 ? ` Muster cannot use ${held.join(" or ")}: it needs a plain key.` : "";
}

const opened = new Map<string, boolean>();

/** Cached, because deriving the key is slow by design and hosts mostly share one. */
function opens(privateKey: string, passphrase: string): boolean {
  const pair = `${passphrase}\0${privateKey}`;
  const result = opened.get(pair) ?? !(utils.parseKey(privateKey, passphrase) instanceof Error);
  opened.set(pair, result);
  return result;
}
