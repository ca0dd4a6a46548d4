/**
 * Declares many resources. The SDK formats a stack trace for each of their promises, some hundreds for a host, and reads
 * them only to debug itself. So traces are one frame long meanwhile.
 */
export function inBulk<T>(declare: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 1;
  try {
    return declare();
  } finally {
    Error.stackTraceLimit = limit;
  }
}
