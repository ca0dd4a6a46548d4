import type { Addon } from "./types";

export const localPath: Addon = {
  release: "local-path-provisioner",
  namespace: "local-path-storage",
  isPrivileged: true,
  versions: [[25, "0.0.37"]],
  source: () => "oci://ghcr.io/rancher/local-path-provisioner/charts/local-path-provisioner",
  values: () => ({
    storageClass: { defaultClass: true },
    // Upstream's is busybox:latest, which a node would pull at every use.
    helperImage: { repository: "docker.io/library/busybox", tag: "1.37.0" },
  }),
  imagesInValues: ["helperImage"],
};
