import { posix } from "node:path";
import { Client } from "minio";
import { messageOf, MusterError } from "../../../config/errors";
import { clusterIn } from "../../../config/production/backup-names";
import type { Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import { backupRefusals } from "../../../plan/kubernetes/production/backups";
import type { Source } from "./archive";

/** Of names that are sorted. A bucket may have those of a cluster that was built anew after the one that is wanted. */
export function chosen(names: readonly string[], wanted: string): string {
  const newest = [...new Map(names.map((name) => [clusterIn(name), name])).values()];
  const [only, second] = newest;
  if (!only) throw new MusterError("backups.s3: the bucket has no backup there. Check the bucket and the prefix.");
  if (names.includes(wanted) || (wanted === "latest" && !second)) return names.includes(wanted) ? wanted : only;
  const [cause, some] =
    wanted === "latest"
      ? ["the bucket has backups of several clusters", newest]
      : [`the bucket has no ${wanted}`, names.slice(-10)];
  throw new MusterError(`backups.s3: ${printable(cause)}. Name one of these:\n  ${some.join("\n  ")}`);
}

export async function fromBucket(spec: Spec, wanted: string): Promise<Source> {
  if (!spec.backups) throw new MusterError("--bucket: the list has no backups.s3. Add it, or name a file.");
  const refusals = [...backupRefusals(spec)];
  if (refusals.length > 0) throw new MusterError(refusals);
  const { endpoint, bucket, prefix, region, accessKey, secretKey } = spec.backups.s3;
  const { hostname, port, protocol } = new URL(endpoint);
  const folder = prefix ? posix.join(prefix, "/") : "";
  try {
    const client = new Client({
      endPoint: hostname,
      port: Number(port),
      useSSL: protocol === "https:",
      region,
      accessKey,
      secretKey,
    });
    const objects = (await client.listObjectsV2(bucket, folder).toArray()) as { name?: string }[];
    const names = objects.map(({ name = "" }) => name.slice(folder.length)).filter(clusterIn);
    const name = chosen(names.sort(), wanted);
    console.log(`Fetching ${name}`);
    return { name, stream: await client.getObject(bucket, folder + name) };
  } catch (error) {
    if (error instanceof MusterError) throw error;
    throw new MusterError(
      printable(
        `backups.s3: cannot read ${bucket} at ${endpoint} (${messageOf(error)}). Check those settings, or fetch the file yourself and name it.`,
      ),
    );
  }
}
