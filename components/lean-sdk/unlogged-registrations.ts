/**
 * The SDK sends the engine three to five debug messages for each resource, one after another, whether or not they are
 * shown. They are left out unless MUSTER_SDK_DEBUG is set. A program's own debug messages still go.
 */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- an ES import would give a read-only copy
import log = require("@pulumi/pulumi/log");

const ROUTINE = /^(Registering resource: t=|RegisterResource(Outputs)? RPC (prepared|finished): )/;
const sdk = log as { debug: typeof log.debug };
const send = sdk.debug;

if (!process.env.MUSTER_SDK_DEBUG) {
  sdk.debug = (message, ...rest) => (ROUTINE.test(message) ? Promise.resolve() : send(message, ...rest));
}
