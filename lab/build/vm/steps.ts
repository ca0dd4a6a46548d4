/** What the lab builds for its virtual machines. */
import { ARCH, MIRROR_URL } from "../../settings";
import type { Step } from "../step";

export const guest: Step = {
  name: "guest",
  script: "vm/guest.sh",
  seconds: 200,
  inputs: {
    ARCH,
    PACKAGES:
      "age ca-certificates conntrack containerd curl ethtool haproxy iproute2 iptables keepalived kmod procps rclone socat",
    // What other systems have on, for whoever wants to see a host with it.
    DORMANT:
      "ufw firewalld nftables ipset ipvsadm network-manager policycoreutils selinux-basics selinux-policy-default " +
      "sudo-rs rust-coreutils dnf rpm createrepo-c bpftool",
    APT_URL: `${MIRROR_URL}/debian-13`,
  },
  files: ["../apt-index.sh"],
  programs: ["mmdebstrap", "dpkg-scanpackages", "systemctl"],
};

/** Its folder holds rpm/, for the mirror. */
export const standInRpms: Step = { name: "rpms", script: "vm/stand-in-rpms.sh", seconds: 5, inputs: { GUEST: guest } };
