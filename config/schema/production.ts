/** The settings that docs/production/ describes. None has a default, since that would change existing clusters. */
import { CronExpressionParser } from "cron-parser";
import { z } from "zod";
import * as field from "./fields";
import { checked, matching, oneOf, section } from "./fields";

const word = matching(/^\w[\w.-]{0,62}$/, `a name of up to 63 letters, digits, "_", "." and "-"`);
const filled = checked((value) => (value === "" ? "is empty. Give it a value, or delete the key." : undefined));

export const productionKeys = {
  virtualAddress: field.ipv4
    .optional()
    .describe("A free address on the control planes' network, which [one of them holds](production/address.md)."),
  encryptSecrets: z
    .union([z.boolean(), section({ keyId: word })], "must be true, false or {keyId: NAME}.")
    .optional()
    .meta({
      title: "boolean or `{keyId: NAME}`",
      description:
        "[Encrypt Secrets in etcd](production/secrets.md). Another `keyId` rotates the key. `true` is the ID `1`.",
    }),
  audit: z
    .union(
      [
        z.boolean(),
        section({
          policy: z.union([field.path, field.tree], "must be the path of a policy, or the policy itself.").optional(),
          maxAge: field.wholeNumber(1, 36500).optional(),
          maxBackups: field.wholeNumber(1, 10000).optional(),
          maxSize: field.wholeNumber(1, 100000).optional(),
        }),
      ],
      "must be true, false, or a map of policy, maxAge, maxBackups and maxSize.",
    )
    .optional()
    .meta({ title: "boolean or map", description: "Keep an [audit log](production/sign-in.md#the-audit-log)." }),
  oidc: section({
    issuerUrl: matching(
      (value) => /^https:\/\/[^\s?#]+$/.test(value) && URL.canParse(value),
      "an issuer's URL. Start it with https://, and leave out any query",
    )
      .meta({ title: "URL" })
      .describe(
        "Accept the [ID tokens](production/sign-in.md#openid-connect) of this issuer. Required only with `oidc`.",
      ),
    clientId: filled.describe("The audience that a token must name. Required only with `oidc`."),
    caPath: field.path.optional().describe("The certificate of the issuer's own CA."),
    usernameClaim: filled.optional().describe("Unset, `sub`."),
    usernamePrefix: filled.optional().describe("Unset, the issuer's URL and `#`, but none for `email`. `-` is none."),
    groupsClaim: filled.optional().describe("Unset, a token gives no groups."),
    groupsPrefix: filled.optional().describe("Unset, `oidc:`, so that no token can name a group of Kubernetes' own."),
  }).optional(),
  hardening: oneOf("hardening", ["cis", "none"])
    .optional()
    .describe("`cis` [meets the CIS benchmark](production/hardening.md), and turns on `audit` and `encryptSecrets`."),
};

function scheduleFault(schedule: string): string | undefined {
  const remedy = `Write five fields, as for cron and in UTC, like "30 2 * * *".`;
  if (!/^\S+( +\S+){4}$/.test(schedule) || /[#?]|\b\d*[LH]\b/.test(schedule)) return `is not a schedule. ${remedy}`;
  try {
    CronExpressionParser.parse(schedule).next();
    return undefined;
  } catch (error) {
    return `is not a schedule (${(error as Error).message}). ${remedy}`;
  }
}

export const backups = section({
  schedule: checked(scheduleFault).describe("Five fields, as for cron, in UTC."),
  keep: field.wholeNumber(1, 10000).default(14).describe("How many stay in the bucket."),
  recipient: checked((value) =>
    /^age1[02-9ac-hj-np-z]{58}$/.test(value)
      ? undefined
      : "is not an age recipient. Give the public key that age-keygen prints.",
  ).describe("The age public key that they are encrypted to."),
  s3: section({
    endpoint: checked((value) =>
      /^https?:\/\/[^\s/@]+\/?$/.test(value) && URL.canParse(value)
        ? undefined
        : "is not a server's URL. Write it like https://s3.example.com, with no login and no path.",
    )
      .meta({ title: "URL" })
      .describe("The S3 server."),
    bucket: matching(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "the name of a bucket").describe("It must exist."),
    prefix: matching(/^\w[\w.-]*(\/\w[\w.-]*)*\/?$/, "a folder. Write it like clusters/prod")
      .optional()
      .describe("A folder in the bucket."),
    region: word.default("us-east-1").describe("The region that requests are signed for."),
    accessKey: filled.optional().describe("Required, in the list or in the stack."),
    secretKey: filled.optional().describe("Required. Keep it in the stack, as a secret."),
  }),
});

export const reboot = section({
  id: word.describe(
    "Any other value [reboots every node](production/maintenance.md#reboots). Required only with `reboot`.",
  ),
  before: filled.optional().describe("A bash command that runs as root on each drained node, before it reboots."),
});
