/** `ssh.config`: fills in each login from the operator's OpenSSH files. What the list itself says comes first. */
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { asMusterError, MusterError } from "../errors";
import { rawHosts } from "../layer";
import type { Fault } from "../schema/scheduling-checks";
import { expandHome } from "../text/files";
import { quoted } from "../text/terminal";
import { isTree, type Path, type Tree, treeOf } from "../text/tree";
import { ConfigFile, type Options } from "./config-file";
import { KnownHosts } from "./known-hosts";

const USUAL = "~/.ssh/config";

/** Settings that are not validated yet. */
interface Leg {
  readonly address: string;
  /** Only what the list left open. */
  readonly login: Tree;
  /** The file's ProxyJump or ProxyCommand. */
  readonly proxy?: readonly [keyword: string, value: string];
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
const namesKey = ({ key, keyPath }: Tree): boolean => key !== undefined || keyPath !== undefined;

class OpenSsh {
  private readonly file: ConfigFile;
  private readonly knownHosts = new KnownHosts();

  constructor(private readonly path: string) {
    this.file = new ConfigFile(path === USUAL && !existsSync(expandHome(path)) ? undefined : path);
  }

  /** A host's `address` and `ssh`. */
  host(alias: string, shared: Tree, own: Tree): Tree {
    const listed = { ...shared, ...own };
    const { address, login, proxy } = this.leg(alias, listed);
    // The key that the file has for the host is not meant for its jump host.
    const withoutHostsKey = "keyPath" in login && { keyPath: undefined };
    const bastion = isTree(own.bastion)
      ? this.bastion(own.bastion, listed)
      : !listed.bastion && proxy && { ...withoutHostsKey, ...this.jumpHost(alias, proxy, listed) };
    return { address, ssh: { ...login, ...own, ...(bastion && { bastion }) } };
  }

  bastion(listed: Tree, host: Tree): Tree {
    const alias = textOf(listed.address);
    if (alias === undefined) return listed;
    const { address, login, proxy } = this.leg(alias, { key: host.key, keyPath: host.keyPath, ...listed });
    if (proxy) this.refuse(alias, `a ${proxy[0]} of its own, and Muster makes no second hop`, "Use one bastion");
    const forItsKey = "keyPath" in login && host.passphrase !== undefined && { passphrase: host.passphrase };
    return { ...login, ...forItsKey, ...listed, address };
  }

  private jumpHost(alias: string, [keyword, value]: readonly [string, string], host: Tree): Tree {
    if (keyword === "ProxyCommand")
      this.refuse(alias, "a ProxyCommand, which Pulumi cannot run", "Use ProxyJump, or set ssh.bastion");
    if (value.includes(","))
      this.refuse(alias, "a ProxyJump with a second hop, which Muster does not make", "Use one bastion");
    const url = `ssh://${value.replace(/^ssh:\/\//, "")}`;
    if (!URL.canParse(url)) this.refuse(alias, `the ProxyJump ${quoted(value)}`, "Write it as USER@HOST:PORT");
    const { username, hostname, port } = new URL(url);
    const address = hostname.replace(/^\[|\]$/g, "");
    const named = { ...(username && { user: decodeURIComponent(username) }), ...(port && { port: Number(port) }) };
    return { user: userInfo().username, ...this.bastion({ address, ...named }, host) };
  }

  private leg(alias: string, listed: Tree): Leg {
    const options = this.file.optionsFor(alias, textOf(listed.user));
    if (options.Unjudged)
      this.refuse(
        alias,
        `settings under "Match ${options.Unjudged.join()}", which Muster does not judge`,
        "Use a Host block",
      );
    const tokens: Record<string, string> = { "%": "%", d: "~", h: alias, n: alias };
    const expand = (text: string): string =>
      text.replace(/%(.)|\$\{(\w+)\}/g, (whole, token: string, variable?: string) => {
        const value = variable ? process.env[variable] : token === "u" ? userInfo().username : tokens[token];
        return value ?? this.refuse(alias, `${whole}, which Muster cannot fill in`, "Write it out");
      });
    const address = expand(options.HostName?.[0] ?? alias);
    const port = String(listed.port ?? options.Port?.[0] ?? 22);
    Object.assign(tokens, { h: address, p: port, r: options.User?.[0] ?? "root" });
    const knownAs = options.HostKeyAlias?.[0] ?? (port === "22" ? address : `[${address}]:${port}`);
    const found = {
      user: listed.user === undefined && options.User?.[0],
      port: listed.port === undefined && options.Port && Number(port),
      keyPath: !namesKey(listed) && listed.password === undefined && this.keyPath(alias, options, expand),
      hostKey:
        listed.hostKey === undefined &&
        this.knownHosts.keyOf(knownAs, options.UserKnownHostsFile?.map(expand) ?? ["~/.ssh/known_hosts"]),
    };
    // Of the two, ssh takes the first.
    const [keyword = "", [value = "none"] = []] = Object.entries(options).find(([key]) => /^Proxy/.test(key)) ?? [];
    return {
      address,
      login: Object.fromEntries(Object.entries(found).filter(([, each]) => each !== false && each !== undefined)),
      proxy: value === "none" ? undefined : [keyword, expand(keyword === "ProxyJump" ? value : "")],
    };
  }

  private keyPath(alias: string, options: Options, expand: (text: string) => string): string | undefined {
    if (options.CertificateFile)
      this.refuse(
        alias,
        "a CertificateFile, and Pulumi cannot log in with a certificate",
        "Name a plain key in ssh.keyPath",
      );
    // A public key only picks one of the agent's.
    const path = options.IdentityFile?.map(expand).find(
      (each) => !each.endsWith(".pub") && existsSync(expandHome(each)),
    );
    const [agent = "none"] = options.IdentityAgent ?? [];
    if (!path && !/^none$|SSH_AUTH_SOCK/.test(agent) && expandHome(expand(agent)) !== process.env.SSH_AUTH_SOCK)
      this.refuse(alias, "an IdentityAgent, and Pulumi asks only the usual agent", "Set SSH_AUTH_SOCK to that path");
    return path;
  }

  private refuse(alias: string, what: string, remedy: string): never {
    throw new MusterError(`${this.path} gives ${alias} ${what}. ${remedy}.`);
  }
}

/** Settings of the wrong form are passed on as they are, for the schema to refuse. */
export function withSshConfig(settings: Tree): { settings: Tree; faults: Fault[] } {
  const shared = treeOf(settings.ssh);
  const path = shared.config === true ? USUAL : textOf(shared.config);
  const faults: Fault[] = [];
  if (!path || !isTree(settings.hosts)) return { settings, faults };
  const openSsh = new OpenSsh(path);
  const filled = (at: Path, fill: () => Tree): Tree | undefined => {
    try {
      return fill();
    } catch (error) {
      const { message } = asMusterError(error);
      // A file that cannot be read fails every host alike.
      if (!faults.some((fault) => fault.message === message)) faults.push({ path: at, message });
    }
  };
  const hosts = rawHosts(settings).flatMap(({ name, host }) => {
    const { address, ssh = {} } = host;
    if (typeof address !== "string" || !isTree(ssh)) return [];
    return [[name, { ...host, ...filled(["hosts", name, "address"], () => openSsh.host(address, shared, ssh)) }]];
  });
  const bastion =
    isTree(shared.bastion) && filled(["ssh", "bastion"], () => openSsh.bastion(treeOf(shared.bastion), shared));
  const ssh = { ...shared, ...(bastion && { bastion }) };
  return { settings: { ...settings, ssh, hosts: { ...settings.hosts, ...Object.fromEntries(hosts) } }, faults };
}
