/** The mark that Muster leaves on a node: lines of KEY=VALUE. */
export interface Mark {
  readonly format: string;
  readonly cluster: string;
  readonly project: string;
  readonly stack: string;
  readonly name: string;
  readonly role: string;
  /** "none", "started" or "done". */
  readonly join: string;
  /** "adopted" if someone else installed and joined the node. */
  readonly origin: string;
}

export const MARK_FORMAT = "1";

export function parseMark(text: string): Mark {
  const read = (key: keyof Mark): string => new RegExp(`^${key}=(.*)$`, "m").exec(text)?.[1] ?? "";
  return {
    format: read("format"),
    cluster: read("cluster"),
    project: read("project"),
    stack: read("stack"),
    name: read("name"),
    role: read("role"),
    join: read("join"),
    origin: read("origin"),
  };
}
