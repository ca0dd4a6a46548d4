import { isDeepStrictEqual } from "node:util";

// Pulumi's properties as they cross the wire, and what the official provider's framework does with them.

export type Properties = Record<string, unknown>;

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

const LOGIN_DEFAULTS = { user: "root", port: 22, dialErrorLimit: 10, perDialTimeout: 15 };

function isObject(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isSecret(value: unknown): value is { value: unknown } {
  return isObject(value) && value[SIGNATURE] === SECRET;
}

export function secret(value: unknown): unknown {
  return isSecret(value) ? value : { [SIGNATURE]: SECRET, value };
}

/** The same value with no secret marked, at any depth. */
export function reveal(value: unknown): unknown {
  if (isSecret(value)) return reveal(value.value);
  if (Array.isArray(value)) return value.map(reveal);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, reveal(each)]));
}

function withLoginDefaults(login: unknown): unknown {
  if (isSecret(login)) return secret(withLoginDefaults(login.value));
  if (!isObject(login)) return login;
  return { ...LOGIN_DEFAULTS, ...login, ...(login.proxy !== undefined && { proxy: withLoginDefaults(login.proxy) }) };
}

/** The inputs to record: a connection gets its defaults, and is always a secret. */
export function checked(inputs: Properties): Properties {
  return inputs.connection === undefined
    ? inputs
    : { ...inputs, connection: secret(withLoginDefaults(inputs.connection)) };
}

/** An ignored input takes the value that the state has, if it has one. */
export function ignoring(names: readonly string[], inputs: Properties, state: Properties): Properties {
  return { ...inputs, ...Object.fromEntries(names.filter((name) => name in state).map((name) => [name, state[name]])) };
}

/** A value that becomes a secret counts as changed. */
export function changedNames(olds: Properties, news: Properties): string[] {
  return Object.keys({ ...olds, ...news }).filter(
    (name) => !name.startsWith("__") && !isDeepStrictEqual(olds[name] ?? null, news[name] ?? null),
  );
}
