/** The cause and its remedy, or nothing if this machine and user can run the lab. */
export function whyLabCannotRun(): string | undefined;
