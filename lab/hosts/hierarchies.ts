import path from "node:path";

/** One mounted cgroup hierarchy: several under cgroup v1, and one under v2. */
export interface Hierarchy {
  readonly mountPoint: string;
  readonly type: "cgroup" | "cgroup2";
  /** What `mount -o` needs to find the same hierarchy again. */
  readonly options: string;
  /** The folder of the cgroup that this process is in. */
  readonly own: string;
}

/** Takes the text of /proc/self/mountinfo and of /proc/self/cgroup. */
export function parseHierarchies(mountinfo: string, membership: string): Hierarchy[] {
  const mounts = [...mountinfo.matchAll(/^\S+ \S+ \S+ (\S+) (\/sys\/fs\/cgroup\S*) .* - (cgroup2?) \S+ (\S+)$/gm)].map(
    ([, root = "", mountPoint = "", type, flags = ""]) => ({ root, mountPoint, type, flags: flags.split(",") }),
  );
  return [...membership.matchAll(/^\d+:([^:]*):(.*)$/gm)].flatMap(([, controllers = "", group = ""]) => {
    const type = controllers === "" ? "cgroup2" : "cgroup";
    const mount = mounts.findLast(
      (each) =>
        each.type === type && (type === "cgroup2" || controllers.split(",").every((name) => each.flags.includes(name))),
    );
    if (!mount) return [];
    const options = controllers.startsWith("name=") ? `none,${controllers}` : controllers || "rw";
    const own = path.join(mount.mountPoint, path.relative(mount.root, group));
    return [{ mountPoint: mount.mountPoint, type, options, own }];
  });
}
