/**
 * Loads the SDK without its closure serializer, which brings the TypeScript compiler and npm's installer: half of a
 * program's loading time. Only dynamic providers and callbacks use it, and it is loaded when they first call it.
 */
import Module from "node:module";

type Exports = Record<string | symbol, (...args: unknown[]) => unknown>;
type Load = (request: string, parent?: { filename?: string }, ...rest: unknown[]) => Exports;

const loader = Module as unknown as { _load: Load };
const load = loader._load;
const SDK_RUNTIME = /@pulumi[\\/]pulumi[\\/]runtime[\\/]index\.js$/;
/** The runtime takes only functions from these. */
const SERIALIZER = ["./closure/serializeClosure", "./closure/codePaths"];

loader._load = (request, parent, ...rest) => {
  const now = (): Exports => load.call(Module, request, parent, ...rest);
  if (!SERIALIZER.includes(request) || !SDK_RUNTIME.test(parent?.filename ?? "")) return now();
  const later = (_: Exports, name: string | symbol): Exports[string] => {
    return (...args) => now()[name]?.(...args);
  };
  return new Proxy({}, { get: later });
};
try {
  module.require("@pulumi/pulumi");
} finally {
  loader._load = load;
}
