/** Hosts with a kernel of their own, under QEMU. */
import fs from "node:fs";
import path from "node:path";
import { shellQuote } from "../../config/text/shell";
import { type Argv, textOf } from "../processes";
import type { LabHost } from "../records";
import { ARCH, keyPath } from "../settings";
import { linkOf, onNetwork } from "./network";

export const MIB_PER_VM = 3072;

const MACHINES = {
  amd64: { qemu: "qemu-system-x86_64", type: "q35", console: "ttyS0" },
  arm64: { qemu: "qemu-system-aarch64", type: "virt", console: "ttyAMA0" },
};
export const QEMU = MACHINES[ARCH].qemu;

/** Some virtual machines have the device without the processor's support for it. */
function hasKvm(): boolean {
  return fs.existsSync("/dev/kvm") && (ARCH === "arm64" || /\b(vmx|svm)\b/.test(textOf("/proc/cpuinfo")));
}

/** The command line that becomes the machine. Its console is stdout. */
export function vmCommand({ address, givesWay, kernelArgs = "" }: LabHost): Argv {
  const { type, console } = MACHINES[ARCH];
  const mac = `02:00:00:00:00:${Number(address.split(".")[3]).toString(16).padStart(2, "0")}`;
  // QEMU 7.2 can show one emulated processor the code that another is patching, and the kernel then panics. So only
  // a host that needs a second gets one, and it boots again after a panic.
  const processors = givesWay && !hasKvm() ? "1" : "2";
  // The guest has nothing to keep secret from itself, and an emulator pays dearly for each mitigation.
  const kernel = `root=/dev/vda rw console=${console} net.ifnames=0 mitigations=off panic=1 quiet ${kernelArgs}`;
  return onNetwork([
    ...(["unshare", "--mount", "bash", path.join(__dirname, "../machine/vm/boot.sh"), QEMU] as const),
    ...[
      "-nodefaults",
      "-display",
      "none",
      "-serial",
      "stdio",
      "-machine",
      type,
      "-smp",
      processors,
      "-m",
      `${MIB_PER_VM}`,
    ],
    ...(hasKvm() ? ["-accel", "kvm", "-cpu", "host"] : ["-accel", "tcg", "-cpu", ARCH === "amd64" ? "Nehalem" : "max"]),
    ...["-kernel", "kernel", "-initrd", "initrd", "-append", kernel],
    ...["-drive", "file=root.img,format=raw,if=virtio,cache=unsafe", "-device", "virtio-rng-pci"],
    ...["-netdev", `tap,id=lab,ifname=${linkOf(address)},script=no,downscript=no`],
    ...["-device", `virtio-net-pci,netdev=lab,mac=${mac},romfile=`],
  ]);
}

/** The command line that runs `argv` on the machine as root. There is no way in but its sshd. */
export function onVm({ address, port }: LabHost, argv: Argv): Argv {
  const options = {
    BatchMode: "yes",
    ConnectTimeout: "30",
    ServerAliveInterval: "30",
    LogLevel: "error",
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    StrictHostKeyChecking: "no",
    UserKnownHostsFile: "/dev/null",
  };
  const flags = Object.entries(options).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
  const login = ["-F", "none", "-i", keyPath(), "-p", `${port}`, ...(process.stdin.isTTY ? ["-t"] : [])];
  return onNetwork(["ssh", ...flags, ...login, `root@${address}`, argv.map(shellQuote).join(" ")]);
}
