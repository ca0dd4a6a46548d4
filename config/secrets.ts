/** The texts that a program gave as `pulumi.secret`. The engine hides a stack's secret config in messages, but not these. */
const secrets = new Set<string>();

/** Hiding a shorter secret would garble every message. Pulumi's engine has the same limit. */
const SHORTEST = 3;

export function rememberSecret(value: unknown): void {
  if (typeof value === "string" && value.length >= SHORTEST) secrets.add(value);
}

const asJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The secrets that occur anywhere in a value, the longest first. */
export function secretsIn(value: unknown): string[] {
  const text = secrets.size > 0 ? (JSON.stringify(value) ?? "") : "";
  return [...secrets].filter((secret) => text.includes(asJson(secret))).sort((a, b) => b.length - a.length);
}

export function hideSecrets(text: string): string {
  return secretsIn(text).reduce((shown, secret) => shown.replaceAll(secret, "[secret]"), text);
}

/** The texts of each key of the stack's config that has a secret in it. The engine does not tell which of them it is. */
const mayBeSecrets = new Set<unknown>();

export function rememberPossibleSecret(value: unknown): void {
  if (typeof value === "string") mayBeSecrets.add(value);
}

export function mayBeSecret(value: unknown): boolean {
  return secretsIn(value).length > 0 || [value].flat().some((each) => mayBeSecrets.has(each));
}
