const assert = require("node:assert/strict");
const path = require("node:path");
const { readHostList } = require("../../../config/load");
const { layOut } = require("../../../lab/layout");
const { checkLimits } = require("../../../lab/hosts/limits");
const { virtualOnes } = require("../../../lab/up");

function host(name, internalAddress, more = {}) {
  return {
    name,
    address: internalAddress,
    internalAddress,
    roles: ["worker"],
    ssh: { user: "root", port: 22 },
    ...more,
  };
}

describe("lab layout", () => {
  it("forwards every address that the dev stack dials", () => {
    const machines = layOut(readHostList(path.join(__dirname, "../../../Pulumi.dev.yaml")), []);
    const forwards = machines.flatMap(({ address, forwards }) =>
      forwards.map((forward) => `${forward.address}:${forward.port} ${address}:${forward.to}`),
    );
    assert.deepEqual(forwards, [
      "127.0.0.1:2210 198.51.100.10:2210",
      "127.0.0.1:16443 198.51.100.10:6443",
      "127.0.0.1:2211 198.51.100.11:2211",
      "127.0.0.1:2212 198.51.100.12:2212",
    ]);
  });

  it("refuses every address that is not a host's on the lab's network, at once", () => {
    const hosts = [host("a", "192.0.2.5"), host("b", "198.51.100.1"), host("c", "198.51.100.255")];
    assert.throws(() => layOut({ hosts }, []), /3 problems[^]*a: 192.0.2.5[^]*b: .* the lab's own[^]*c: /);
  });

  it("refuses a second name on an address or a forwarded port", () => {
    const existing = layOut({ hosts: [host("a", "198.51.100.6", { address: "127.0.0.1" })] }, []);
    assert.throws(() => layOut({ hosts: [host("b", "198.51.100.6")] }, existing), /b: 198.51.100.6 belongs to a/);
    assert.throws(
      () => layOut({ hosts: [host("b", "198.51.100.69", { address: "localhost" })] }, existing),
      /b: 127.0.0.1:22 belongs to a/,
    );
  });

  it("takes a host that it has again, but not at another address", () => {
    const spec = { hosts: [host("a", "198.51.100.6")] };
    const existing = layOut(spec, []);
    assert.deepEqual(layOut(spec, existing), existing);
    assert.throws(() => layOut({ hosts: [host("a", "198.51.100.7")] }, existing), /has it as root@198.51.100.6:22/);
  });
});

describe("lab limits", () => {
  const sysctl = (key) => (key === "fs.inotify.max_user_instances" ? 128 : 2 ** 22);

  it("names the limit that is too low, and the command that raises it", () => {
    checkLimits(7, { sysctl, memoryBytes: 2 ** 34 });
    assert.throws(
      () => checkLimits(8, { sysctl, memoryBytes: 2 ** 34 }),
      /sysctl -w fs.inotify.max_user_instances=144$/,
    );
  });

  it("refuses more hosts than memory holds", () => {
    assert.throws(() => checkLimits(7, { sysctl, memoryBytes: 2 ** 31 }), /1536 MiB of memory, and 7 hosts need 1920/);
  });
});

describe("the lab's virtual machines", () => {
  const listed = [{ name: "a" }, { name: "b" }];

  it("are those that --vm names, and those that it has already", () => {
    assert.deepEqual(virtualOnes(listed, [{ name: "b", vm: true }], { vm: ["a"] }), ["a", "b"]);
  });

  it("are refused if unlisted, running without a kernel, or blank", () => {
    assert.throws(() => virtualOnes(listed, [], { vm: ["hosts.yaml"] }), /no such host.*before --vm/);
    assert.throws(() => virtualOnes(listed, [{ name: "a" }], { vm: ["a"] }), /has it without a kernel/);
    assert.throws(() => virtualOnes(listed, [], { vm: ["a"], blank: true }), /no blank disk/);
  });
});
