const assert = require("node:assert/strict");
const path = require("node:path");
const { readHostList } = require("../../../config/load");
const { stackSettings } = require("../../../config/stack");
const { assertMessages, check, edited, errorsOf, fixture, hostOf, problemsOf, specOf, write } = require("./support");

describe("a native host list", () => {
  it("gets its defaults, and keeps the spelling of numbers", () => {
    const spec = readHostList(fixture("native.yaml"));
    assert.deepEqual(
      spec.hosts.map(({ name, internalAddress, ssh }) => [name, internalAddress, ssh.user, ssh.port, ssh.password]),
      [
        ["cp1", "192.0.2.10", "deploy", 22, "007312"],
        ["w1", "192.0.2.21", "deploy", 22, "007312"],
        ["w2", "192.0.2.22", "deploy", 2222, "007312"],
      ],
    );
    assert.deepEqual(hostOf(spec, "w1").labels, { release: "1.30" });
    assert.equal(spec.kubernetes.network, "flannel");
    assert.deepEqual(spec.warnings, []);
  });

  it("keeps the capitals of True in a password or a label, and reads it as a switch elsewhere", () => {
    const text =
      edited("native.yaml", ["007312", "TRUE"], ["1.30", "False"]) + "registries: {a.example.com: {plainHttp: True}}";
    const spec = specOf(write(text));
    assert.equal(hostOf(spec, "w1").ssh.password, "TRUE");
    assert.deepEqual(hostOf(spec, "w1").labels, { release: "False" });
    assert.equal(spec.registries["a.example.com"].plainHttp, true);
  });

  const faults = {
    "an unknown key": ["taints:", "tains:", /^list:16: hosts\.w2: unknown key "tains"\. Did you mean "taints"\?/],
    "an unknown role": [
      "- worker",
      "- wroker",
      /^list:15: hosts\.w2\.roles\[0\]: unknown role "wroker"\. Did you mean "worker"/,
    ],
    "a duplicate name": ["w2:", "w1:", /^list:11: duplicate name "w1", also on line 10/],
    "names that differ in case": ["w2:", "W1:", /^list:11: hosts\.W1: duplicate name: "W1" and "w1"/],
    "a duplicate address": [
      "192.0.2.22",
      "192.0.2.21",
      /^list:13: hosts\.w2\.internalAddress: .*192\.0\.2\.21 of w2 .* w1/,
    ],
    "a mistyped address": ["192.0.2.10", "192.0.2.300", /^list:8: hosts\.cp1\.address: "192\.0\.2\.300" is not/],
    "a bad port": ["2222", "70000", /^list:17: hosts\.w2\.ssh\.port: must be a whole number/],
    "a bad range": ["0.0/16", "0.0/33", /^list:20: kubernetes\.podsCidr: .* is not an IPv4 range/],
    "ranges that overlap": ["10.32.0.0", "10.96.0.0", /^list:20: kubernetes\.podsCidr: .* overlaps the service range/],
    "a range that holds a host": ["10.32.0.0", "192.0.0.0", /^list:20: .* contains the address of cp1/],
    "a version of two numbers": ["v1.33.2", "1.30", /^list:19: kubernetes\.version: "1\.30" is not/],
    "a version that is too old": ["v1.33.2", "v1.17.9", /^list:19: .* too old/],
    "a misspelt effect": [
      ":NoSchedule",
      ":PremerNoSchedule",
      /^list:16: hosts\.w2\.taints\[0\]: .*Did you mean "PreferNoSchedule"/,
    ],
    "a bad label": ["release:", "re lease:", /^list:10: hosts\.w1\.labels\["re lease"\]: .* not a valid key/],
    "a bad name": ["w2:", "__proto__:", /^list:11: .* not a valid node name/],
    "no address": ["    address: 192.0.2.10\n", "", /^list:7: hosts\.cp1\.address: is missing/],
    "no control plane": ["[control-plane]", "[worker]", /^list:6: hosts: has no control plane/],
    "a tab": ["    roles: [c", "\troles: [c", /^list:9: tab .* Indent with spaces/],
  };
  for (const [name, [from, to, message]] of Object.entries(faults)) {
    it(`is refused for ${name}, with its line`, () =>
      assertMessages(errorsOf(edited("native.yaml", [from, to])), [message]));
  }

  it("has all its errors reported at once", () => {
    const some = [
      "an unknown role",
      "a misspelt effect",
      "a version of two numbers",
      "a bad range",
      "a duplicate address",
    ];
    const text = edited("native.yaml", ...some.map((name) => faults[name]));
    assertMessages(
      problemsOf(() => specOf(write(text))),
      some.map((name) => faults[name][2]),
    );
  });
});

describe("layers", () => {
  const withDefaults = (file, call) => {
    const { env } = process;
    process.env = { ...env, MUSTER_DEFAULTS: file };
    try {
      return call();
    } finally {
      process.env = env;
    }
  };

  it("go from site defaults to the list to the stack, merging maps and replacing lists", () => {
    const defaults = write("ssh: {user: site, port: 2022}\nkubernetes: {version: v1.30.1, network: none}");
    const stack = {
      kubernetes: { version: "v1.34.1" },
      hosts: { w1: { labels: { disk: "ssd" } }, w2: { taints: [] } },
    };
    const spec = withDefaults(defaults, () => specOf(fixture("native.yaml"), stack));
    assert.deepEqual([spec.kubernetes.version, spec.kubernetes.network], ["v1.34.1", "none"]);
    assert.deepEqual([hostOf(spec, "cp1").ssh.user, hostOf(spec, "cp1").ssh.port], ["deploy", 2022]);
    assert.deepEqual(hostOf(spec, "w1").labels, { release: "1.30", disk: "ssd" });
    assert.deepEqual(hostOf(spec, "w2").taints, []);
  });

  it("are each blamed for their own faults", () => {
    const call = () => specOf(fixture("native.yaml"), { hosts: { w1: { taints: ["a"] } } });
    assertMessages(
      withDefaults(write("\nimages: {registry: 'http://x'}"), () => problemsOf(call)),
      [/^stack config: hosts\.w1\.taints\[0\]: /, /^list:2: images\.registry: /],
    );
  });

  it("hold paths that are relative to their own file", () => {
    const more = "  manifests: [a.yaml, ~/b.yaml]\nregistries: {r.example.com: {caPath: ../ca.pem}}";
    const file = write(edited("native.yaml") + more);
    const spec = specOf(file);
    const beside = (name) => path.relative(".", path.join(file, "..", name));
    assert.equal(spec.hosts[0].ssh.keyPath, beside("keys/site"));
    assert.deepEqual(spec.kubernetes.manifests, [beside("a.yaml"), "~/b.yaml"]);
    assert.equal(spec.registries["r.example.com"].caPath, beside("../ca.pem"));
  });

  it("are followed from a stack's file, with lines and without its secrets", () => {
    const stack = (port) =>
      `config:\n  muster:inventory: hosts\n  muster:ssh:\n    password: {secure: abc}\n    port: ${port}\n`;
    const beside = { hosts: edited("native.yaml") };
    assert.deepEqual(
      check(stack(2022), beside).summary.hosts.map(({ port }) => port),
      [2022, 2022, 2222],
    );
    assertMessages(errorsOf(stack("x"), beside), [/^list:5: ssh\.port: /]);
    assertMessages(errorsOf(stack(22)), [/^list:2: inventory: cannot read hosts: no such file/]);
  });

  it("take the stack's maps as the engine passes them", () => {
    const config = { "muster:ssh": '{"port":2022}', "muster:inventory": "a.yaml", "aws:region": "x" };
    assert.deepEqual(stackSettings(config), { ssh: { port: 2022 }, inventory: "a.yaml" });
  });

  it("refuse an empty list, even if the stack has hosts", () => {
    const hosts = { a: { address: "192.0.2.1", roles: ["control-plane"] } };
    assertMessages(
      problemsOf(() => specOf(write("# nothing\n"), { hosts })),
      [/^list:1: is empty/],
    );
  });
});
