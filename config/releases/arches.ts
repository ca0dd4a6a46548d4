export const ARCHES = ["amd64", "arm64"] as const;
export type Arch = (typeof ARCHES)[number];

/** From uname's word for it, or Node's. */
export function archOf(machine: string | undefined): Arch {
  return machine === "aarch64" || machine === "arm64" ? "arm64" : "amd64";
}
