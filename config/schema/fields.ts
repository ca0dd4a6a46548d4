/** The kinds of value that settings are made of. Every message gives the cause and the remedy. */
import { isIPv4 } from "node:net";
import { z } from "zod";
import { isHostAddress, isRange, normalRange, prefixOf, splitPort } from "../addresses";
import { quoted as q } from "../text/terminal";
import { treeOf } from "../text/tree";
import { suggest } from "./suggest";

/** Text, even where YAML read a number or a boolean. */
export const text = z
  .preprocess((value: string) => (["number", "boolean"].includes(typeof value) ? String(value) : value), z.string())
  .refine((value) => !value.includes("\0"), "holds a NUL character. Remove it.");

export function checked(check: (text: string) => string | undefined): typeof text {
  return text.superRefine((value, context) => {
    const message = check(value);
    if (message) context.addIssue({ code: "custom", message });
  });
}

/** Text that passes `rule`. The error reads `"VALUE" is not WHAT.`, so use `checked` where the value may be a secret. */
export function matching(rule: RegExp | ((text: string) => boolean), what: string): typeof text {
  const passes = (value: string): boolean => (rule instanceof RegExp ? rule.test(value) : rule(value));
  return checked((value) => (passes(value) ? undefined : `${q(value)} is not ${what}.`));
}

/** A map of settings that names the nearest known key for an unknown one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const advise = (key: string, map: unknown): string => {
    // `{password:x}` without a space is one key, which holds the password.
    const [word = "", ...rest] = key.split(":");
    if (rest.length > 0) return `unknown key starting ${q(`${word}:`)}. Put a space after the colon.`;
    // `{password: a,b}` makes a key of the password's second half.
    const { [key]: value, password, sudoPassword, passphrase } = treeOf(map);
    if (value === null && (password ?? sudoPassword ?? passphrase) !== undefined) {
      return "unknown key with no value. If a password holds a comma, put the password in quotes.";
    }
    return `unknown key ${q(key)}. ${suggest(key, Object.keys(shape))}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? issue.keys.map((key) => advise(key, issue.input)).join("\n") : undefined,
  });
}

export function oneOf<const Words extends readonly [string, ...string[]]>(
  what: string,
  words: Words,
): z.ZodEnum<z.core.util.ToEnum<Words[number]>> {
  return z.enum(words, {
    error: ({ input }) => `unknown ${what} ${q(input)}. ${suggest(typeof input === "string" ? input : "", words)}`,
  });
}

export function wholeNumber(least: number, most: number): z.ZodType<number, number> {
  const error = `must be a whole number from ${least} to ${most}.`;
  return z.preprocess(
    (value: number) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
    z.int({ error }).min(least, { error }).max(most, { error }),
  );
}

export const port = wholeNumber(1, 65535);
export const seconds = wholeNumber(1, 86400);

export const path = checked((value) => (value === "" ? "is empty. Give a path, or delete the key." : undefined)).meta({
  title: "path",
});

export const address = matching(isHostAddress, "an IP address or a host name. A port goes in ssh.port").meta({
  title: "IP address or DNS name",
});

export const ipv4 = matching(isIPv4, "an IPv4 address. Write it like 192.0.2.10").meta({ title: "IPv4 address" });

export const addressAndPort = checked((value) => {
  const { host, port = 1 } = splitPort(value);
  return isHostAddress(host) && port >= 1 && port <= 65535 ? undefined : `${q(value)} is not HOST or HOST:PORT.`;
}).meta({ title: "`HOST[:PORT]`" });

export const url = checked((value) =>
  /^https?:\/\/\S+$/.test(value) && URL.canParse(value)
    ? undefined
    : "is not a URL. Start it with http:// or https://.",
).meta({ title: "URL" });

export function range(widest: number, narrowest: number): z.ZodType<string, string> {
  return checked((value) => {
    if (!isRange(value)) return `${q(value)} is not an IPv4 range. Write it like 10.244.0.0/16.`;
    if (prefixOf(value) >= widest && prefixOf(value) <= narrowest) return undefined;
    return `${value} has a size that Kubernetes cannot use. Choose from /${widest} to /${narrowest}.`;
  })
    .transform(normalRange)
    .meta({ title: `IPv4 range, /${widest} to /${narrowest}` });
}

/** The message of a value that has one of an `either`'s forms. That form's own faults are shown in its place. */
export const SEE_FORM = "see its form";

/** The faults of the form whose type the value has. */
export function faultsOfForm({ errors }: Pick<z.core.$ZodIssueInvalidUnion, "errors">): z.core.$ZodIssue[] | undefined {
  return errors.find((faults) => !faults.some(({ code, path }) => code === "invalid_type" && path.length === 0));
}

/** A short form, such as `true`, or a map. */
export function either<Short extends z.ZodType, Long extends z.ZodType>(
  short: Short,
  long: Long,
  what: string,
): z.ZodUnion<[Short, Long]> {
  return z.union([short, long], { error: (issue) => (faultsOfForm(issue) ? SEE_FORM : `must be ${what}.`) });
}

/** Of another project. */
export const release = matching(
  /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/,
  "one exact version. Write all three numbers, like 1.2.3",
);

/** Settings of another program, passed on as they are. */
export const tree = z.record(z.string(), z.unknown());
