/** What the API server says to objects that are about to be applied. */
import type { KubernetesObject } from "../../../config/objects";
import type { HostSpec } from "../../../config/spec";
import type { Runner } from "../../../ssh/run";
import { declareScript } from "../../../ssh/script";

export interface DryRun {
  readonly unknownFields: readonly string[];
  /** Each names a field and its fault, but not its value. */
  readonly wrongTypes: readonly string[];
  readonly invalid: readonly string[];
  /** Which webhook gave no answer, and how the call ended. */
  readonly webhookFault?: string;
  readonly unknownKind: boolean;
}

const script = declareScript<{ ADDRESS: string; MANIFESTS: string[] }, `refusal-${string}`>(__dirname, "dry-run.sh");

/** Only these parts are taken, since the rest of an error may quote a Secret. */
function parseRefusal(text: string): DryRun {
  const fields = text.matchAll(/\.(\S+): field not declared in schema|unknown field \\?"([^"\\]+)/g);
  const all = (pattern: RegExp, say: (path?: string, fault?: string) => string): string[] => [
    ...new Set([...text.matchAll(pattern)].map(([, path, fault]) => say(path, fault))),
  ];
  return {
    wrongTypes: all(/\s\.(\S+): expected (\w+)/g, (path, type) => `${path} must be ${type}`),
    invalid: all(/(\w[\w.[\]]*): (Invalid|Required|Unsupported) value/g, (path, fault) =>
      fault === "Required" ? `${path} is missing` : `${path} has a value that is not allowed`,
    ),
    unknownFields: [...new Set([...fields].map(([, path, name]) => path ?? name ?? ""))],
    webhookFault: /(failed calling (admission )?webhook|conversion webhook).{1,400}/.exec(text)?.[0],
    unknownKind: text.includes("no matches for kind"),
  };
}

/** One result for each object, in their order. */
export async function dryRun(primary: HostSpec, objects: readonly KubernetesObject[], run: Runner): Promise<DryRun[]> {
  const MANIFESTS = objects.map((object) => JSON.stringify(object));
  const facts = await run(primary, script({ ADDRESS: primary.internalAddress, MANIFESTS }));
  return objects.map((_, index) => parseRefusal(facts[`refusal-${index}`] ?? ""));
}
