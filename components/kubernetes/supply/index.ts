/** Sends hosts their files from a bundle, over SSH. */
import { join } from "node:path";
import pLimit from "p-limit";
import { bundleOf, checksumOf } from "../../../config/releases/bundle";
import { allProblems, MusterError } from "../../../config/errors";
import { expandHome } from "../../../config/text/files";
import { describeHost, type Spec } from "../../../config/spec";
import type { Delivery, BundleFile } from "../../../plan/bundle";
import { run } from "../../../ssh/run";
import type { Facts, Target, Values } from "../../../ssh/script";
import { upload } from "../../../ssh/upload";
import { linesOf } from "../../../survey/host/facts";

export interface SupplyPayload {
  readonly folder: string;
  /** By path. */
  readonly checksums: Readonly<Record<string, string>>;
  readonly deliveries: readonly { readonly host: Target; readonly files: readonly BundleFile[] }[];
}

const HOSTS_AT_ONCE = 8;

/** Undefined if nothing is to be sent. It reads every file, and throws for each that is missing or corrupt. */
export async function supplyPayload(spec: Spec, deliveries: readonly Delivery[]): Promise<SupplyPayload | undefined> {
  const { bundle: folder } = spec;
  if (folder === undefined || deliveries.length === 0) return undefined;
  const checksums = bundleOf(spec)?.files ?? {};
  const takers = new Map(deliveries.flatMap(({ host, files }) => files.map(({ path }) => [path, host] as const)));
  const problems: string[] = [];
  for (const [path, host] of takers) {
    const file = join(folder, path);
    const found = checksums[path] && (await checksumOf(file));
    if (found && found === checksums[path]) continue;
    const fault = found ? "does not match its checksum" : "is missing";
    const flag = !checksums[path] && path.includes("arm64") ? ", with --arch amd64 arm64" : "";
    problems.push(`${file}: ${fault}, and ${describeHost(host)} needs it. Run muster bundle again${flag}.`);
  }
  if (problems.length > 0) throw new MusterError(problems);
  const short = deliveries.map(({ host: { name, address, ssh }, files }) => ({
    host: { name, address, ssh },
    files,
  }));
  return { folder, checksums, deliveries: short };
}

export async function supply({ folder, checksums, deliveries }: SupplyPayload): Promise<void> {
  const deliver = async ({ host, files }: SupplyPayload["deliveries"][number]): Promise<void> => {
    const call = (values: Values): Promise<Facts> => {
      const FILES = files.map(({ path, unless = "" }) => `${path} ${checksums[path]} ${unless}`);
      return run(host, { file: join(__dirname, "supply.sh"), deadline: 900, values: { FILES, ...values } });
    };
    const { inbox = "", lacking } = await call({ LOGIN: host.ssh.user });
    const paths = [...new Set(linesOf(lacking))];
    if (paths.length === 0) return;
    console.error(`${describeHost(host)}: sending ${paths.length} files from the bundle`);
    await upload(
      host,
      paths.map((path) => ({ from: expandHome(join(folder, path)), to: `${inbox}/${checksums[path]}` })),
    );
    await call({ INBOX: inbox });
  };
  const limit = pLimit(HOSTS_AT_ONCE);
  await allProblems(deliveries.map((delivery) => limit(deliver, delivery)));
}
