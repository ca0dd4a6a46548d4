// Plain JavaScript with no dependencies, because the demo asks before anything is installed.
const fs = require("node:fs");
const { spawnSync } = require("node:child_process");

const OVERLAYFS = 0x794c7630;

function whyLabCannotRun() {
  if (process.platform !== "linux") return `it needs Linux, and this is ${process.platform}. Use a Linux machine or VM`;
  if (process.getuid() !== 0) return "it needs root, to make namespaces and mounts. Run it with sudo";
  if (spawnSync("unshare", ["--mount", "--net", "--pid", "--cgroup", "--fork", "true"]).status !== 0) {
    return "this process may not make namespaces. Run it on the machine itself or in a privileged container";
  }
  const cgroupMounts = fs.readFileSync("/proc/self/mounts", "utf8").match(/^\S+ \S+ cgroup2? rw\b/m);
  if (!cgroupMounts) return "no cgroup file system is writable. Mount /sys/fs/cgroup read-write";
  if (fs.statfsSync(["/var/lib/muster-lab", "/var/lib"].find((dir) => fs.existsSync(dir))).type === OVERLAYFS) {
    return "/var/lib/muster-lab is on overlayfs, which cannot hold the hosts' disks. Mount a volume there";
  }
  return undefined;
}

module.exports = { whyLabCannotRun };
