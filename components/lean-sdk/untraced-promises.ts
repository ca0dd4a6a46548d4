/**
 * The SDK formats a stack trace for each of its promises, which is two thirds of the work of declaring a cluster. It
 * shows them only under PULUMI_DEBUG_PROMISE_LEAKS, so without that they are left out. Errors keep theirs.
 */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- an ES import would give a read-only copy
import debuggable = require("@pulumi/pulumi/runtime/debuggable");

const sdk = debuggable as { debuggablePromise?: (...args: unknown[]) => unknown };
const traced = sdk.debuggablePromise;

if (traced && !process.env.PULUMI_DEBUG_PROMISE_LEAKS) {
  sdk.debuggablePromise = (...args) => {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    try {
      return traced(...args);
    } finally {
      Error.stackTraceLimit = limit;
    }
  };
}
