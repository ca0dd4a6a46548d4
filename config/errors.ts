import { hideSecrets } from "./secrets";
import { printableLines } from "./text/terminal";

/** A fault that the operator can fix. It is shown as its message alone, with no stack trace. */
export class MusterError extends Error {
  /** Each problem names a host or path, the cause and the remedy. */
  readonly problems: readonly string[];

  constructor(problems: string | readonly string[]) {
    const all = (typeof problems === "string" ? [problems] : problems).map(hideSecrets);
    super(all.length === 1 ? all[0] : `${all.length} problems:\n${all.map((problem) => `  - ${problem}`).join("\n")}`);
    this.name = "MusterError";
    this.problems = all;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Like Promise.all, but it waits for every promise, and reports all their MusterErrors as one. */
export async function allProblems<const Work extends readonly unknown[]>(
  work: Work,
): Promise<{ -readonly [K in keyof Work]: Awaited<Work[K]> }> {
  const errors = (await Promise.allSettled(work)).flatMap((each): unknown[] => ("reason" in each ? [each.reason] : []));
  if (errors.length > 0 && errors.every((error) => error instanceof MusterError)) {
    throw new MusterError([...new Set(errors.flatMap(({ problems }) => problems))]);
  }
  return Promise.all(work);
}

/** Any other error is a bug, and is thrown again. */
export function asMusterError(error: unknown): MusterError {
  if (error instanceof MusterError) return error;
  throw error;
}

/** Opens each of the work's faults with `origin`. */
export async function about<T>(origin: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new MusterError(asMusterError(error).problems.map((problem) => printableLines(`${origin}: ${problem}`)));
  }
}
