/** A contact is a host's SSH login as a roster stores it, with no secret. The list supplies the secrets. */
import type { HostSpec, Login, Spec, Ssh } from "../../config/spec";
import type { Target } from "../../ssh/script";
import type { Contact, Contacts, Route } from "../../survey/roster";
import { digest } from "../digest";
import type { Reset } from "./removal";
import type { Owner } from "./types";

type Keys = Pick<Login, "key" | "keyPath" | "passphrase" | "password">;

export type SshCredentials = Keys & Pick<Ssh, "sudoPassword"> & { readonly bastion?: Keys };

export type KnownCredentials = Readonly<Partial<Record<Contact["credentials"], SshCredentials>>>;

export function credentialsOf(ssh: Ssh): SshCredentials {
  const keysOf = ({ key, keyPath, passphrase, password }: Login): Keys => ({ key, keyPath, passphrase, password });
  return { ...keysOf(ssh), sudoPassword: ssh.sudoPassword, bastion: ssh.bastion && keysOf(ssh.bastion) };
}

/** KubeKey's and Kubespray's lists often repeat one password for every host. */
export function knownCredentials({ sharedSsh, hosts }: Spec): KnownCredentials {
  const [first, ...others] = hosts.map(({ ssh }) => credentialsOf(ssh));
  const areAlike = new Set([first, ...others].map(digest)).size === 1;
  return { shared: credentialsOf(sharedSsh), alike: areAlike ? first : undefined };
}

export function routeOf({ address, ssh }: Target): Pick<Contact, keyof Route | "bastion"> {
  const route = (to: string, { port, user, hostKey }: Login): Route => ({ address: to, port, user, hostKey });
  return { ...route(address, ssh), bastion: ssh.bastion && route(ssh.bastion.address, ssh.bastion) };
}

export function targetOf(name: string, route: ReturnType<typeof routeOf>, credentials: SshCredentials): Target {
  const { address, port, user, hostKey } = route;
  const bastion = route.bastion && { ...route.bastion, ...credentials.bastion };
  return { name, address, ssh: { ...credentials, port, user, hostKey, bastion } };
}

/** Undefined if the host had keys or passwords of its own, which left the list with it. */
export function targetFrom(name: string, contact: Contact, known: KnownCredentials): Target | undefined {
  const credentials = known[contact.credentials];
  return credentials && targetOf(name, contact, credentials);
}

/** The contacts to write or, if null, to delete. One stays until its host is reset. Needs the pinned host keys. */
export function contactEdits(
  { spec, identity, runId }: Owner,
  { listed, contacts, resets }: { listed: readonly HostSpec[]; contacts: Contacts; resets: readonly Reset[] },
): Map<string, Contact | null> {
  const { shared, alike } = knownCredentials(spec);
  const kept = new Set([...listed, ...resets].map(({ name }) => name));
  const edits = new Map<string, Contact | null>();
  for (const name of contacts.keys()) if (!kept.has(name)) edits.set(name, null);
  for (const host of listed.filter(({ pending }) => !pending)) {
    const before = contacts.get(host.name);
    const contact: Contact = {
      ...routeOf(host),
      // An older state may have no host key for a host that is off.
      hostKey: host.ssh.hostKey ?? before?.hostKey,
      cluster: identity.id,
      stack: `${identity.project}/${identity.stack}`,
      listing: before ? before.listing : runId,
      internalAddress: host.internalAddress,
      credentials: digest(credentialsOf(host.ssh)) === digest(shared) ? "shared" : alike ? "alike" : "own",
      retain: host.retain ?? (spec.retain || undefined),
    };
    if (digest(contact) !== digest(before ?? null)) edits.set(host.name, contact);
  }
  return edits;
}
