/** What someone has changed on a node since Muster set it up. */
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import { linesOf } from "../host/facts";

export interface HostDrift {
  /** The digest whose update puts it right. */
  readonly kind: "setup" | "runtime" | "config";
  /** Such as "kubelet.service is disabled". */
  readonly text: string;
}

export type Expected = {
  FILES: readonly { path: string; text: string }[];
  LISTED: readonly Record<"path" | "kind" | "base64" | "mode", string>[];
  UNITS: string[];
  SYSCTL: string;
};

const script = declareScript<Expected, "drift">(__dirname, "drift.sh", 120);

export async function surveyDrift(host: HostSpec, expected: Expected, run: Runner): Promise<HostDrift[]> {
  const { drift } = await run(host, script(expected));
  return linesOf(drift).map((line) => {
    const [kind, ...words] = line.split(" ");
    return { kind: kind as HostDrift["kind"], text: words.join(" ") };
  });
}
