import fs from "node:fs";
import { MIRROR_URL, REGISTRY } from "./settings";

/** What the lab needs of the product. These are ordinary settings, which any site can use. */
export const SITE_DEFAULTS = {
  // Hosts have the machine's cgroups.
  ...(!fs.existsSync("/sys/fs/cgroup/cgroup.controllers") && { system: { allowCgroupV1: true } }),
  downloads: { mirror: MIRROR_URL },
  images: { registry: REGISTRY },
  registries: { [REGISTRY]: { plainHttp: true } },
  containerd: {
    config: {
      // The machine may lack CAP_SYS_RESOURCE and the hugetlb controller.
      plugins: { "io.containerd.grpc.v1.cri": { restrict_oom_score_adj: true, disable_hugetlb_controller: true } },
    },
  },
  kubernetes: {
    kubeadm: {
      kubelet: {
        // An upgrade waits for this once for each pod of each control plane. The default is 20 s.
        fileCheckFrequency: "4s",
        // Older kubelets run du and find on every volume of every pod, each minute.
        volumeStatsAggPeriod: "30m",
        // Hosts see the machine's disk. How full that is must not evict their pods or delete their images.
        imageGCHighThresholdPercent: 100,
        evictionHard: { "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%" },
      },
      // The size of the connection table is the machine's to set.
      kubeProxy: { conntrack: { maxPerCore: 0 } },
      ignorePreflightErrors: [],
    },
  },
};
