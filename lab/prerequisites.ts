import { MusterError } from "../config/errors";
import { findProgram, run, say } from "./processes";

/** The Debian packages that give each program, or each file by its path, that the lab needs on this machine. */
const PACKAGES: Readonly<Record<string, readonly string[]>> = {
  curl: ["curl", "ca-certificates"],
  "/usr/include/seccomp.h": ["libseccomp-dev"],
  "docker-registry": ["docker-registry"],
  "dpkg-scanpackages": ["dpkg-dev"],
  gcc: ["gcc", "libc6-dev"],
  ip: ["iproute2"],
  "mkfs.ext4": ["e2fsprogs"],
  mmdebstrap: ["mmdebstrap", "debian-archive-keyring"],
  "pkg-config": ["pkg-config"],
  "qemu-system-aarch64": ["qemu-system-arm"],
  "qemu-system-x86_64": ["qemu-system-x86"],
  skopeo: ["skopeo"],
  socat: ["socat"],
  ssh: ["openssh-client"],
  "ssh-keygen": ["openssh-client"],
  systemctl: ["systemd"],
};

const BY_HAND: Readonly<Record<string, string>> = {
  go: "Install Go 1.26 or newer (https://go.dev/doc/install)",
  micromamba: "Install it (https://mamba.readthedocs.io)",
};

/** Installs those of the programs that apt has. Any other that is missing is an error. */
export async function requirePrograms(programs: readonly string[]): Promise<void> {
  const missing = [...new Set(programs)].filter((program) => !findProgram(program));
  const installable = (program: string): boolean => program in PACKAGES && findProgram("apt-get") !== undefined;
  const problems = missing
    .filter((program) => !installable(program))
    .map(
      (program) => `The lab needs ${program}, which this machine lacks. ${BY_HAND[program] ?? "Install it"} and rerun.`,
    );
  if (problems.length > 0) throw new MusterError(problems);
  if (missing.length > 0) await install(missing.flatMap((program) => PACKAGES[program] ?? []));
}

async function install(packages: readonly string[]): Promise<void> {
  say(`installing ${packages.join(", ")}`);
  // Debian would start the registry as a service of this machine, on all its addresses.
  if (packages.includes("docker-registry") && findProgram("systemctl")) {
    await run(["systemctl", "mask", "docker-registry.service"]);
  }
  // One broken source fails the update but does not stop the install, whose error is the one that matters.
  await run(["apt-get", "update"]).catch(() => say("apt-get update failed; trying the package lists as they are"));
  // Another lab may be installing the same packages.
  await run(["apt-get", "-o", "DPkg::Lock::Timeout=300", "install", "-y", "--no-install-recommends", ...packages], {
    DEBIAN_FRONTEND: "noninteractive",
  });
}
