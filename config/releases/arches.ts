export const ARCHES = ["amd64", "arm64"] as const;
export type Arch = (typeof ARCHES)[number];

/** From `uname -m` or `process.arch`. */
export function archOf(machine: string | undefined): Arch {
  return machine === "aarch64" || machine === "arm64" ? "arm64" : "amd64";
}
