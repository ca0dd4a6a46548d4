/** Gets a chart's archive from a chart repository. */
import * as yaml from "js-yaml";
import { z } from "zod";
import type { Chart } from "../charts";
import { MusterError } from "../errors";
import { suggest } from "../schema/suggest";
import { firstFew, quoted } from "../text/terminal";
import { downloadText, downloadTo } from "./curl";

const releases = z.array(
  z.object({ version: z.string(), urls: z.tuple([z.string()], z.string()), digest: z.string().nullish() }),
);
const index = z.object({ entries: z.record(z.string(), z.unknown()) });

export async function fromRepository(file: string, listed: Chart): Promise<void> {
  const { chart, version = "", repository = "", username, password, caPath } = listed;
  const folder = new URL(repository.replace(/\/*$/, "/"));
  const access = { caPath, remedy: "Correct repository or its login, or let this machine reach it" };
  const text = await downloadText(`${folder.href}index.yaml`, { ...access, username, password });
  const all = releasesIn(text, chart);
  const wanted = all.find((each) => each.version.replace(/^v/, "") === version.replace(/^v/, ""));
  if (!wanted)
    throw new MusterError(
      `its repository has no version ${version}. Choose one of ${firstFew(all.map((each) => each.version))}.`,
    );
  const url = new URL(wanted.urls[0], folder);
  // As in Helm, the login goes to the repository's own server alone.
  const login = url.origin === folder.origin && { username, password };
  await downloadTo(file, url.href, { ...access, ...login }, wanted.digest?.replace(/^sha256:/, "") || undefined);
}

function releasesIn(text: string, chart: string): z.output<typeof releases> {
  try {
    const { entries } = index.parse(yaml.load(text, { schema: yaml.FAILSAFE_SCHEMA, json: true }));
    if (Object.hasOwn(entries, chart)) return releases.parse(entries[chart]);
    throw new MusterError(`its repository has no chart ${quoted(chart)}. ${suggest(chart, Object.keys(entries))}`);
  } catch (error) {
    if (error instanceof MusterError) throw error;
    throw new MusterError(
      "its repository's index.yaml is not an index of charts. Give the URL that `helm repo add` takes.",
    );
  }
}
