/** What a version's own kubeadm says to the settings that it would get. */
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import { linesOf } from "../host/facts";

export interface KubeadmCheck {
  /** Older versions give only the field's name, and newer ones its path. */
  readonly unknown: readonly { readonly kind: string; readonly field: string }[];
  /** The names of the fields of all its types. Asked only if one is unknown. */
  readonly fields: readonly string[];
  /** Why it refuses the settings altogether. */
  readonly rejection?: string;
}

const script = declareScript<{ KUBEADM_CONFIG: string }, "unknown" | "fields" | "rejection">(
  __dirname,
  "kubeadm-check.sh",
  120,
);

export async function askKubeadm(host: HostSpec, KUBEADM_CONFIG: string, run: Runner): Promise<KubeadmCheck> {
  const facts = await run(host, script({ KUBEADM_CONFIG }));
  const unknown = linesOf(facts.unknown).flatMap((line) => {
    const kind = /Kind[:=]\\?"?(\w+)/.exec(line)?.[1] ?? "";
    return [...line.matchAll(/unknown field \\?"([^"\\]+)/g)].map(([, field = ""]) => ({ kind, field }));
  });
  return { unknown, fields: linesOf(facts.fields), rejection: facts.rejection || undefined };
}
