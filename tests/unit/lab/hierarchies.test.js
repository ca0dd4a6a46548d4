const assert = require("node:assert/strict");
const { parseHierarchies } = require("../../../lab/hosts/hierarchies");
const { processorsIn } = require("../../../lab/hosts/slim-boot");

describe("lab cgroup hierarchies", () => {
  it("reads a list of processors", () => {
    assert.deepEqual(processorsIn("0-2,8"), [0, 1, 2, 8]);
    assert.deepEqual(processorsIn(""), []);
  });

  it("reads cgroup v2", () => {
    const mountinfo = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate";
    assert.deepEqual(parseHierarchies(mountinfo, "0::/user.slice/session-1.scope"), [
      {
        mountPoint: "/sys/fs/cgroup",
        type: "cgroup2",
        options: "rw",
        own: "/sys/fs/cgroup/user.slice/session-1.scope",
      },
    ]);
  });

  it("reads v1 with joined and named hierarchies, mounted from a container's own group", () => {
    const mountinfo = [
      "30 24 0:26 / /sys/fs/cgroup ro - tmpfs tmpfs ro,mode=755",
      "31 30 0:27 /docker/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
      "32 30 0:28 / /sys/fs/cgroup/systemd rw - cgroup cgroup rw,xattr,name=systemd",
    ].join("\n");
    const membership = ["3:rdma:/", "2:cpu,cpuacct:/docker/1/job", "1:name=systemd:/a", "0::/"].join("\n");
    assert.deepEqual(
      parseHierarchies(mountinfo, membership).map(({ options, own }) => [options, own]),
      [
        ["cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/job"],
        ["none,name=systemd", "/sys/fs/cgroup/systemd/a"],
      ],
    );
  });
});
