/** The files that the settings name. They are read with the settings, so that a plan reads none. */
import { asMusterError, MusterError } from "./errors";
import { type Bundle, readBundle } from "./releases/bundle";
import type { Parsed } from "./schema";
import { readText } from "./text/files";

/** PEM texts, as Docker's client wants them in ca.pem, cert.pem and key.pem. */
export interface Credentials {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

/** A file that could not be read fails only the commands that need it. */
export type Read<T> = T | MusterError;

export interface NamedFiles {
  /** Each registry that has a `caPath`, with that certificate, in the list's order. */
  readonly registryCas: Read<readonly (readonly [string, string])[]>;
  /** What `kubernetes.etcd` names. */
  readonly etcdLogin: Read<Credentials | undefined>;
  readonly bundle: Read<Bundle | undefined>;
}

export function contents<T>(read: Read<T>): T {
  if (read instanceof MusterError) throw read;
  return read;
}

export function attempt<T>(read: () => T): Read<T> {
  try {
    return read();
  } catch (error) {
    return asMusterError(error);
  }
}

export function readNamedFiles({ registries, kubernetes: { etcd }, bundle }: Parsed): NamedFiles {
  const ofEtcd = (part: keyof Credentials): string =>
    readText(etcd?.[`${part}Path`] ?? "", `kubernetes.etcd.${part}Path`);
  return {
    registryCas: attempt(() =>
      Object.entries(registries).flatMap(([name, { caPath }]) =>
        caPath ? [[name, readText(caPath, `registries[${JSON.stringify(name)}].caPath`)] as const] : [],
      ),
    ),
    etcdLogin: attempt(() =>
      etcd?.caPath ? { ca: ofEtcd("ca"), cert: ofEtcd("cert"), key: ofEtcd("key") } : undefined,
    ),
    bundle: attempt(() => (bundle ? readBundle(bundle) : undefined)),
  };
}
