const assert = require("node:assert/strict");
const { assertMessages, check, edited, errorsOf, fixtureText, warningsOf } = require("./support");

const FILES = ["native.yaml", "kubekey.yaml", "kubekey-v4.yaml", "kubespray.yaml", "kubespray.ini"];
const utf16 = (text) => Buffer.from(text, "utf16le");
const utf32 = (text) => Buffer.from(Uint32Array.from([...text], (character) => character.codePointAt(0)).buffer);

/** The settings, with the scratch folder taken out of paths. */
const reading = (content) => JSON.stringify(check(content).settings).replace(/case-\w+/g, "");

describe("a host list as editors save it", () => {
  const forms = {
    "a byte order mark": (text) => `\uFEFF${text}`,
    CRLF: (text) => text.replaceAll("\n", "\r\n"),
    "CR alone": (text) => text.replaceAll("\n", "\r"),
    "UTF-16 and CRLF": (text) => utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
    "big-endian UTF-16": (text) => utf16(`\uFEFF${text}`).swap16(),
    "UTF-16 and no mark": utf16,
    "UTF-32": (text) => utf32(`\uFEFF${text}`),
    "big-endian UTF-16 and no mark": (text) => utf16(text).swap16(),
    "UTF-16, no mark and a long Chinese comment": (text) => utf16(`# ${"集群节点".repeat(1200)}\n${text}`),
    "UTF-32 and no mark": utf32,
    "UTF-32 and a one-byte newline appended": (text) => Buffer.concat([utf32(text), Buffer.from("\n")]),
    "big-endian UTF-32": (text) => utf32(`\uFEFF${text}`).swap32(),
    "comments in other scripts": (text) => `# 集群：节点 узлы عقد 🙂\n${text}`,
    "a comment in a legacy encoding": (text) => Buffer.from(`# gr\xf6\xdfer \xbc\xaf\xc8\xba\n${text}`, "latin1"),
    "trailing spaces and no last newline": (text) => text.replaceAll("\n", "  \n").trimEnd(),
  };
  for (const [name, save] of Object.entries(forms)) {
    it(`reads the same with ${name}`, () => {
      for (const text of FILES.map(fixtureText)) assert.equal(reading(save(text)), reading(text));
    });
  }

  it("reads the same among other documents", () => {
    for (const text of FILES.filter((name) => name.endsWith(".yaml")).map(fixtureText)) {
      assert.equal(reading(`---\n---\nkind: ConfigMap\n---\n${text}...\n---\n`), reading(text));
    }
  });

  it("reads anchors and merges as if written out", () => {
    const text = edited(
      "kubekey.yaml",
      ["metadata:", "login: &login {user: ops, password: other}\nmetadata:"],
      ["user: ops, ", "<<: *login, "],
      ["name: Apple", "name: &first Apple"],
      ["etcd: [Apple]", "etcd: [*first]"],
    );
    assert.equal(reading(text), reading(fixtureText("kubekey.yaml")));
  });

  it("counts lines the same with CRLF in UTF-16", () => {
    assertMessages(errorsOf(forms["UTF-16 and CRLF"](edited("native.yaml", ["2222", "x"]))), [/^list:17: /]);
  });

  const unclear = {
    "a value in a legacy encoding": [
      Buffer.from(edited("native.yaml", ["007312", "gr\xf6\xdf"]), "latin1"),
      /^list:4: ssh\.password: .*not UTF-8/,
    ],
    "half a surrogate pair in UTF-16": [
      utf16(edited("native.yaml", ["007312", "a\ud83db"])),
      /^list:4: ssh\.password: .*not UTF-8/,
    ],
    "a code fence": [`\`\`\`yaml\n${fixtureText("native.yaml")}\`\`\`\n`, /^list:1: .*backticks/],
    "a no-break space": [edited("native.yaml", ["user: ", "user:\u00a0"]), /^list:4: .*no-break/],
    "a NUL": [edited("native.yaml", ["cp1", "cp\0"]), /^list:7: null byte/],
    "two lists in one file": [`${fixtureText("native.yaml")}---\nhosts: {}\n`, /^list:22: a second document/],
    "a file that Ansible Vault encrypted": ["$ANSIBLE_VAULT;1.1;AES256\n3132\n", /^list:1: is encrypted/],
    prose: ["Dear all,\nhere are the hosts.\n", /^list:1: is not a host list/],
  };
  for (const [name, [content, message]] of Object.entries(unclear)) {
    it(`names the cause for ${name}`, () => assertMessages(errorsOf(content), [message]));
  }
});

describe("a mistyped password", () => {
  const slips = [
    [
      "native.yaml",
      "password: 007312",
      [
        "password: *hunter2",
        "password: !hunter2 x",
        "password: @hunter2",
        'password: "hunter2',
        "password: [hunter2]",
        "pasword: hunter2",
      ],
    ],
    ["native.yaml", "port: 2222", ["password:hunter2", "password=hunter2", "password: a,hunter2"]],
    ["kubekey.yaml", "name: Apple", ["name: Apple password:hunter2"]],
    [
      "kubespray.ini",
      'ansible_password="two words#1"',
      [
        "ansible_password=two hunter2",
        'ansible_password="hunter2',
        "ansible_user=a,ansible_password=hunter2",
        "\nansible_password=hunter2",
      ],
    ],
  ];
  for (const [file, from, changes] of slips) {
    for (const to of changes) {
      it(`is not in the errors for ${JSON.stringify(to)}`, () =>
        assert.doesNotMatch(errorsOf(edited(file, [from, to])).join(), /hunter2/));
    }
  }

  for (const to of ['password:"hunter2"', "password: a,hunter2", "password: &hunter2"]) {
    it(`is warned of, but not shown, for KubeKey's ${to}`, () => {
      const warnings = warningsOf(edited("kubekey.yaml", ["password: 007312", to]));
      assertMessages(warnings, [/^list:7: spec\.hosts\[0\]: .*password/]);
      assert.doesNotMatch(warnings[0], /hunter2/);
    });
  }
});
