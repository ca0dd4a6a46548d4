import { printable } from "./terminal";
import { formatPath, type Path } from "./tree";

/** Where a value was written. */
export interface Place {
  readonly file: string;
  readonly line?: number;
  /** As that file spells it. */
  readonly path?: Path;
}

/** Such as `hosts.yaml:7: hosts.node1.roles[0]: MESSAGE`. */
export function at({ file, line, path = [] }: Place, message: string): string {
  return printable(
    [line === undefined ? file : `${file}:${line}`, formatPath(path), message].filter(Boolean).join(": "),
  );
}
