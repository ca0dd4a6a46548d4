/**
 * The mark that Muster leaves on a host, in /var/lib/muster/PART/mark. Each has `format`, `cluster` (the ID), `project`,
 * `stack`, `name`, and an `origin` of "adopted" if the host ran before the stack took it over. That of a node or an etcd
 * host adds `role`, and `join`: "none", "started" or "done". A Swarm's adds `address` and the settings that cannot change.
 */
export type Mark = Readonly<Record<string, string | undefined>>;

export const MARK_FORMAT = "1";

export function formatMark(mark: Mark): string {
  return Object.entries({ format: MARK_FORMAT, ...mark })
    .map(([key, value]) => `${key}=${value}\n`)
    .join("");
}

export function parseMark(text: string): Mark {
  return Object.fromEntries([...text.matchAll(/^([^=\n]+)=(.*)$/gm)].map(([, key, value]) => [key, value]));
}

export function ownerIn(mark: Mark = {}): Record<"id" | "project" | "stack", string> {
  const { cluster = "", project = "", stack = "" } = mark;
  return { id: cluster, project, stack };
}
