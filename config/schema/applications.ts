/** What a cluster holds beside its nodes: manifests, charts and add-ons. */
import { z } from "zod";
import { spanOf } from "../addresses";
import * as field from "./fields";
import { either, matching, section, text } from "./fields";

const moveImages = z.boolean().default(true).describe("Let `images.registry` replace the registry of its images.");

const manifest = either(
  field.path,
  section({
    path: field.path.optional(),
    subfolders: z.boolean().default(false),
    url: field.url.optional(),
    sha256: matching(/^[0-9a-f]{64}$/i, "a SHA-256. Take the 64 digits that sha256sum prints").optional(),
    moveImages,
  }),
  "a path, {path: FOLDER, subfolders: true} or {url: URL, sha256: SUM}",
).meta({ title: "path or map" });

const values = {
  values: field.tree.default({}).describe("Its values. They override those of `valuesFiles`."),
  valuesFiles: z.array(field.path).default([]).describe("Files of values. A later one overrides an earlier one."),
};

const chart = section({
  chart: field.path.meta({
    title: "text",
    description: "A folder, an archive or its URL, `oci://HOST/PATH`, or a name in `repository`.",
  }),
  repository: field.url.optional().describe("A chart repository."),
  version: field.release.optional().describe("Required with `repository` or `oci://`. No range."),
  namespace: matching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "a namespace. Use lower-case letters, digits and -")
    .default("default")
    .describe("It is created if it is missing."),
  ...values,
  after: z.array(text).default([]).describe("Charts and add-ons whose workloads must work before this one is applied."),
  username: text.optional().describe("For `repository` or the URL. An OCI registry's login is under `registries`."),
  password: text.optional().describe("Keep it in the stack, as a secret."),
  caPath: field.path.optional().describe("The certificate of that server's own CA."),
  apiVersions: z.array(text).default([]).describe("More for `.Capabilities.APIVersions`, such as `example.org/v1`."),
  moveImages,
});

const ofAnAddon = { version: field.release.optional(), ...values };
const addon = (description: string): z.ZodOptional<z.ZodUnion<[z.ZodBoolean, typeof plainAddon]>> =>
  either(z.boolean(), plainAddon, "true, false or a map, like {values: {…}}")
    .optional()
    .meta({
      title: "boolean or map",
      description: `${description} A map takes \`version\`, \`values\` and \`valuesFiles\`.`,
    });
const plainAddon = section(ofAnAddon);

const addresses = z
  .array(matching((span) => !!spanOf(span), "an IPv4 address, a range like 192.0.2.64/28, or FIRST-LAST"))
  .min(1, "is empty. List free addresses of the nodes' network.");

export const applicationKeys = {
  manifests: z
    .array(manifest)
    .default([])
    .describe("Files, folders and URLs of [objects to keep in the cluster](changes.md#manifests)."),
  charts: z.record(z.string(), chart).default({}),
  addons: section({
    metricsServer: addon("[metrics-server](applications/addons.md), for `kubectl top` and autoscalers."),
    localPath: addon("A default storage class, in a folder of each node."),
    loadBalancer: either(z.boolean(), section({ addresses, ...ofAnAddon }), "false or a map, like {addresses: […]}")
      .optional()
      .meta({
        title: "`false` or map",
        description: "MetalLB, which gives Services the listed `addresses`. The map takes the three keys above too.",
      }),
  }).prefault({}),
};

export type ManifestSettings = z.output<typeof manifest>;
export type ChartSettings = z.output<typeof chart>;
export type AddonSettings = z.output<typeof plainAddon> & { readonly addresses?: readonly string[] };
