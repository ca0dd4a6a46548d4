/** Sends hosts their files from a bundle, over SSH. */
import { join } from "node:path";
import pLimit from "p-limit";
import { allProblems, MusterError } from "../../config/errors";
import { checksumOf } from "../../config/releases/bundle";
import { bundleOf } from "../../config/releases/downloads";
import { describeHost, type Spec } from "../../config/spec";
import { expandHome } from "../../config/text/files";
import type { BundleFile, Delivery } from "../../plan/bundle";
import { run } from "../../ssh/run";
import { declareScript, type Optional, type Target } from "../../ssh/script";
import { upload } from "../../ssh/upload";
import { linesOf } from "../../survey/host/facts";

interface SupplyPayload {
  readonly folder: string;
  /** By path. */
  readonly checksums: Readonly<Record<string, string>>;
  readonly deliveries: readonly { readonly host: Target; readonly files: readonly BundleFile[] }[];
}

const HOSTS_AT_ONCE = 8;

const supplyScript = declareScript<
  { FILES: { path: string; sum: Optional; unless: Optional }[]; LOGIN: string; INBOX: string },
  "inbox" | "lacking"
>(__dirname, "supply.sh");

export function supplyPayload(spec: Spec, all: readonly Delivery[]): SupplyPayload | undefined {
  if (spec.bundle === undefined || all.length === 0) return undefined;
  const deliveries = all.map(({ host: { name, address, ssh }, files }) => ({ host: { name, address, ssh }, files }));
  return { folder: spec.bundle, checksums: bundleOf(spec)?.files ?? {}, deliveries };
}

/** Like `supplyPayload`, but it reads every file, and throws if any is missing or corrupt. */
export async function checkedPayload(spec: Spec, deliveries: readonly Delivery[]): Promise<SupplyPayload | undefined> {
  const payload = supplyPayload(spec, deliveries);
  if (!payload) return undefined;
  const { folder, checksums } = payload;
  const neededBy = new Map(deliveries.flatMap(({ host, files }) => files.map(({ path }) => [path, host] as const)));
  const problems: string[] = [];
  for (const [path, host] of neededBy) {
    const file = join(folder, path);
    const found = checksums[path] && (await checksumOf(file));
    if (found && found === checksums[path]) continue;
    const fault = found ? "does not match its checksum" : "is missing";
    const flag = !checksums[path] && path.includes("arm64") ? ", with --arch amd64 arm64" : "";
    problems.push(`${file}: ${fault}, and ${describeHost(host)} needs it. Run muster bundle again${flag}.`);
  }
  if (problems.length > 0) throw new MusterError(problems);
  return payload;
}

export async function supply({ folder, checksums, deliveries }: SupplyPayload): Promise<void> {
  const deliver = async ({ host, files }: SupplyPayload["deliveries"][number]): Promise<void> => {
    const FILES = files.map(({ path, unless }) => ({ path, sum: checksums[path], unless }));
    const values = { FILES, LOGIN: host.ssh.user };
    const { inbox = "", lacking } = await run(host, supplyScript({ ...values, INBOX: "" }));
    const paths = [...new Set(linesOf(lacking))];
    if (paths.length === 0) return;
    console.error(`${describeHost(host)}: sending ${paths.length} files from the bundle`);
    await upload(
      host,
      paths.map((path) => ({ from: expandHome(join(folder, path)), to: `${inbox}/${checksums[path]}` })),
    );
    await run(host, supplyScript({ ...values, INBOX: inbox }));
  };
  const limit = pLimit(HOSTS_AT_ONCE);
  await allProblems(deliveries.map((delivery) => limit(deliver, delivery)));
}
