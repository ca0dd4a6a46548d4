/** The operating systems that a host may run. components/shell/os/ has a file for each family. */
import { coerce, satisfies } from "semver";
import type { HostFacts } from "../../survey/host/facts";

/** `oldest` is by the ID in /etc/os-release. A derivative numbers its releases in its own way, so it is not checked. */
const FAMILIES: readonly { name: string; packages: string; oldest: Readonly<Record<string, string>> }[] = [
  { name: "Debian", packages: "apt", oldest: { debian: "11", ubuntu: "20.04" } },
  { name: "RHEL", packages: "dnf", oldest: { rhel: "8", centos: "8", rocky: "8", almalinux: "8", ol: "8" } },
];

/** False for a text that is no version. */
export function isOlder(version: string, than: string): boolean {
  const [one, other] = [version, than].map((each) => coerce(each, { loose: true })?.version ?? "");
  return /^\d/.test(version) && satisfies(one ?? "", `<${other}`);
}

export function* platformFaults(fit: boolean): Generator<string> {
  const all = (key: "name" | "packages", word: string): string => FAMILIES.map((each) => each[key]).join(` ${word} `);
  if (!fit)
    yield `lacks systemd, or has neither ${all("packages", "nor")}. Use a system of the ${all("name", "or")} family.`;
}

export function* releaseFaults({ id, version }: HostFacts["system"]): Generator<string> {
  const [, oldest] = FAMILIES.flatMap((family) => Object.entries(family.oldest)).find(([each]) => each === id) ?? [];
  if (oldest && isOlder(version, oldest))
    yield `runs ${id} ${version}, which is too old. Upgrade it to ${oldest} or later.`;
}
