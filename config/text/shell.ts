/** One word for a POSIX shell. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The same, with no quotes where none are needed. For a command that is shown to be pasted. */
export function shellWord(text: string): string {
  return /^[\w:./-]+$/.test(text) ? text : shellQuote(text);
}
