/** A fault that the operator can mend. It is shown as its message alone, with no stack trace. */
export class MusterError extends Error {
  /** Each problem names a host or path, the cause and the remedy. */
  readonly problems: readonly string[];

  constructor(problems: string | readonly string[]) {
    const all = typeof problems === "string" ? [problems] : problems;
    super(all.length === 1 ? all[0] : `${all.length} problems:\n${all.map((problem) => `  - ${problem}`).join("\n")}`);
    this.name = "MusterError";
    this.problems = all;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
