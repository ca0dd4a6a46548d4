/** Reads the HTTP answers of etcd and of a Swarm manager. */
import { basename } from "node:path/posix";
import { listOf, type Tree, treeOf } from "../../config/text/tree";
import { declareScript } from "../../ssh/script";
import type { Contact, Contacts } from "../roster";
import type { Roster, RosterEntry } from "./records";

export interface EtcdView {
  readonly address: string;
  /** "no-v2" is an etcd that answers, but not on the API that Swarm needs. */
  readonly state: "healthy" | "no-quorum" | "no-v2" | "silent";
  /** A member that was added and has not started yet has no name. */
  readonly members: readonly { readonly name: string; readonly peerUrl: string }[];
  /** The engines' addresses under the discovery path. */
  readonly registered: readonly string[];
  readonly roster: Roster;
  readonly contacts: Contacts;
}

export interface NodeView {
  readonly address: string;
  readonly status?: string;
  /** The engine's ID when the manager first saw it. */
  readonly id?: string;
  readonly error?: string;
}

export interface ManagerView {
  readonly isPrimary: boolean;
  /** The address of the manager that a replica takes for the primary. */
  readonly primary?: string;
  readonly nodes: readonly NodeView[];
}

function parseJson(text: string): Tree {
  try {
    return treeOf(JSON.parse(text));
  } catch {
    return {};
  }
}

/** An answer is the body, then the status on the last line. The status is 0 if there was no answer. */
function read(answer = ""): { status: number; body: Tree } {
  const end = answer.lastIndexOf("\n");
  return { status: Number(answer.slice(end + 1)), body: parseJson(answer.slice(0, end)) };
}

const ETCD_KEY_NOT_FOUND = 100;

function children({ body }: { body: Tree }): Tree[] {
  return listOf(treeOf(body.node).nodes).map(treeOf);
}

function entriesOf(answer: string | undefined): (readonly [string, Tree])[] {
  return children(read(answer)).map(({ key, value }) => [basename(String(key)), parseJson(String(value))]);
}

export const contactsScript = declareScript<{ ADDRESS: string }, "contacts">(__dirname, "contacts.sh", 60);

export function parseContacts(answer: string | undefined): Contacts {
  const whole = entriesOf(answer).filter(([, { address }]) => typeof address === "string");
  return new Map(whole.map(([name, contact]) => [name, contact as unknown as Contact]));
}

export function parseEtcd(
  address: string,
  answer: (query: "members" | "registered" | "roster" | "contacts") => string | undefined,
): EtcdView {
  const [members, registered, roster] = [read(answer("members")), read(answer("registered")), read(answer("roster"))];
  const stateOf = (): EtcdView["state"] => {
    if (roster.status === 200 || roster.body.errorCode === ETCD_KEY_NOT_FOUND) return "healthy";
    if (members.status === 200) return "no-quorum";
    return members.status === 404 ? "no-v2" : "silent";
  };
  return {
    address,
    state: stateOf(),
    members: listOf(members.body.members)
      .map(treeOf)
      .map(({ name, peerURLs }) => ({ name: String(name ?? ""), peerUrl: String(listOf(peerURLs)[0]) })),
    registered: children(registered).map(({ value }) => String(value)),
    roster: new Map(
      entriesOf(answer("roster"))
        .filter(([, entry]) => Array.isArray(entry.roles) && Array.isArray(entry.images))
        .map(([name, entry]) => [name, entry as unknown as RosterEntry]),
    ),
    contacts: parseContacts(answer("contacts")),
  };
}

/** Swarm lists nodes as rows for `docker info` to print: " NAME" with the address, then "  └ FIELD" with each value. */
export function parseManager(answer: string | undefined): ManagerView | undefined {
  const { body } = read(answer);
  if (!String(body.ServerVersion).startsWith("swarm/")) return undefined;
  const rows = listOf(body.SystemStatus).map((row) => listOf(row).map(String));
  const nodes: Record<string, string>[] = [];
  for (const [label = "", value = ""] of rows) {
    const field = /└ (\w+)$/.exec(label)?.[1];
    if (field) Object.assign(nodes.at(-1) ?? {}, { [field]: value });
    else if (label.startsWith(" ")) nodes.push({ address: value });
  }
  return {
    isPrimary: rows.some(([label, value]) => label === "Role" && value === "primary"),
    primary: rows.find(([label]) => label === "Primary")?.[1] || undefined,
    nodes: nodes.map(({ address = "", Status, ID, Error }) => ({
      address,
      status: Status,
      // From 1.2.7 the ID ends in "|ADDRESS", so that clones do not collide.
      id: ID?.split("|")[0] || undefined,
      error: Error,
    })),
  };
}
