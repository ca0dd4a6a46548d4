import { isRange } from "../addresses";
import type { Path } from "../text/tree";
import type { Draft } from "./draft";
import type { Entry } from "./entry";

export function withoutScheme(text: string): string {
  return text.replace(/^https?:\/\//, "").replace(/\/$/, "");
}

/** The settings of the registry that a URL or an image's prefix names. */
function registryPath(text: string): Path {
  const [authority = ""] = withoutScheme(text).split("/");
  return ["registries", authority.slice(authority.lastIndexOf("@") + 1)];
}

export function addMirrors(draft: Draft, registry: string, mirrors: Entry): void {
  for (const item of mirrors.items()) {
    const url = item.text()?.replace(/^(?!https?:\/\/)/, "https://");
    draft.append([...registryPath(registry), "mirrors"], url, item.place);
  }
}

export function addInsecureRegistries(draft: Draft, registries: Entry): void {
  for (const item of registries.items()) {
    const text = item.text();
    if (text === undefined) continue;
    if (isRange(text)) draft.warn(item.place, "a range is not honoured. Name each registry in it.");
    else draft.set([...registryPath(text), text.startsWith("https://") ? "skipVerify" : "plainHttp"], true, item.place);
  }
}

export function setSwitch(draft: Draft, registry: string, key: "plainHttp" | "skipVerify", entry: Entry): void {
  draft.enable([...registryPath(registry), key], entry);
}

export function setRegistryLogin(draft: Draft, registry: string, login: Entry): void {
  for (const key of ["username", "password"]) draft.copy([...registryPath(registry), key], login.like(key));
}
