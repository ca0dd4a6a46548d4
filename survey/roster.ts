/** What every roster holds, whether it lives in a ConfigMap or in a Swarm's etcd. */

export interface RosterMember {
  readonly address: string;
  /** Whether it keeps running when it is removed from the list. */
  readonly retain?: boolean;
}

/** Where SSH goes, with no credential. */
export interface Route {
  readonly address: string;
  readonly port: number;
  readonly user: string;
  readonly hostKey?: string;
}

/** How to reach a host that the state no longer has. Kept from the start of its join until it is reset or released. */
export interface Contact extends Route {
  readonly cluster: string;
  /** PROJECT/STACK at the last run. A mark keeps the name from before a `pulumi stack rename`. */
  readonly stack: string;
  /** The ID of the run that first wrote it. A state with another ID is from before the host was added again. */
  readonly listing?: string;
  readonly internalAddress: string;
  readonly bastion?: Route;
  /** Whether its keys and passwords are those of the top-level `ssh`, the same as every other host's, or its own. */
  readonly credentials: "shared" | "alike" | "own";
  /** False only if the host itself is listed with `retain: false`. */
  readonly retain?: boolean;
}

/** By host name. */
export type Contacts = ReadonlyMap<string, Contact>;
