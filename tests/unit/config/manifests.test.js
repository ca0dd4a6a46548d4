const assert = require("node:assert/strict");
const path = require("node:path");
const { readManifests } = require("../../../config/manifests");
const { objectId } = require("../../../config/objects");
const { useScratch } = require("../../support/scratch");

describe("manifests", () => {
  const write = useScratch();
  const read = (...manifests) => readManifests({ kubernetes: { manifests, network: "none" } }).objects;
  const configMap = (metadata) => `{apiVersion: v1, kind: ConfigMap, metadata: ${metadata}}`;

  it("are read as kubectl reads them", () => {
    const text =
      "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\nspec: {mode: 0644, open: yes, day: 2024-01-02, ratio: 0.5}";
    assert.deepEqual(read(write("a.yaml", text))[0].spec, { mode: 420, open: true, day: "2024-01-02", ratio: 0.5 });
  });

  it("have the limits of a host list", () => {
    const aliases = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`);
    for (const [text, fault] of [
      [`a0: &a0 x\n${aliases.join("\n")}`, /expands past the limit/],
      ["a: &a [*a]", /nests past the limit/],
      [`a: ${"[".repeat(70)}${"]".repeat(70)}`, /nests past the limit/],
      [`#${"x".repeat(5 * 2 ** 20)}`, /larger than the limit of 5 MB/],
    ]) {
      assert.throws(() => read(write("a.yaml", text)), { name: "MusterError", message: fault });
    }
  });

  it("that give no object are noted: a file, a folder, and a file in a folder", () => {
    const [file, inFolder] = [write("none.yaml", "# nothing\n---\n"), write("some/b.yaml", "{kind: List, items: []}")];
    write("some/a.yaml", configMap("{name: a}"));
    const folder = path.dirname(write("bare/README", ""));
    const manifests = [file, folder, path.dirname(inFolder)];
    assert.deepEqual(readManifests({ kubernetes: { manifests, network: "none" } }).empty.toSorted(), [
      folder,
      file,
      inFolder,
    ]);
  });

  it("keep digits with an underscore as text, in keys and values", () => {
    const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {2024_01: 2024_01_15}";
    assert.deepEqual(read(write("a.yaml", text))[0].data, { "2024_01": "2024_01_15" });
  });

  it("are refused with the remedy that fits the field", () => {
    const cases = [
      ["{}", "name is missing. Each needs apiVersion, kind and metadata.name."],
      ["{name: 7}", "name is not text. Put it in quotes."],
      ['{name: ""}', "name is empty. Give it a value."],
      ["{name: }", "name is empty. Give it a value."],
      ["{name: []}", "name is not text. Write one value, in quotes."],
      ["{name: a, annotations: {note: }}", "annotations.note is empty. Give it a value."],
      ["{name: a, namespace: no}", "namespace is not text. Put it in quotes."],
      ["{name: a, annotations: {port: 9100}}", "annotations.port is not text. Put it in quotes."],
      ["{name: a, annotations: {ports: [1]}}", "annotations.ports is not text. Write one value, in quotes."],
      [
        "{name: a, annotations: [port]}",
        "annotations is not a mapping. Write each entry as `key: value`, with the space.",
      ],
    ];
    for (const [metadata, fault] of cases) {
      const file = write("a.yaml", configMap(metadata));
      assert.throws(() => read(file), { problems: [`${file}: object 1: metadata.${fault}`] });
    }
  });

  it("have metadata called missing only when it is", () => {
    const notAMapping = "is not a mapping. Write each entry as `key: value`, with the space.";
    const cases = [
      ["", "is missing. Each needs apiVersion, kind and metadata.name."],
      ["metadata:", "is empty. Give it a value."],
      ["metadata:\n  name:web", notAMapping],
      ["metadata:\n  - name: web", notAMapping],
    ];
    for (const [metadata, fault] of cases) {
      const file = write("a.yaml", `apiVersion: v1\nkind: ConfigMap\n${metadata}`);
      assert.throws(() => read(file), { problems: [`${file}: object 1: metadata ${fault}`] });
    }
  });

  it("may have an empty annotation", () => {
    const [{ metadata }] = read(write("a.yaml", configMap('{name: a, annotations: {note: ""}}')));
    assert.deepEqual(metadata.annotations, { note: "" });
  });

  it("may be folders, lists and empty documents", () => {
    write("all/b.json", `{"apiVersion": "v1", "kind": "List", "items": [${configMap("{name: b, namespace: x}")}]}`);
    write("all/notes.txt", "not a manifest");
    const folder = path.dirname(write("all/a.yml", `---\n# nothing\n---\n${configMap("{name: a}")}`));
    assert.deepEqual(read(folder).map(objectId), ["ConfigMap/a", "ConfigMap/x/b"]);
  });

  it("are refused at a path that leads through a file", () => {
    assert.throws(() => read(`${write("app.yaml", "")}/x`), /kubernetes.manifests: cannot read .*app.yaml\/x/);
  });

  it("have every fault reported at once, with its file", () => {
    const files = [
      write("one.yaml", configMap("{name: a}")),
      write("two.yaml", `${configMap("{name: a, namespace: default}")}\n---\n${configMap("{}")}`),
      `${write("app.yaml", "")}/x`,
      write("tabs.yaml", "a:\n\tb: 1"),
      write("twice.yaml", "apiVersion: v1\nkind: A\nkind: B\nmetadata: {name: a}"),
      "absent.yaml",
    ];
    assert.throws(
      () => read(...files),
      ({ problems }) => {
        const expected = [
          /cannot read .*app.yaml\/x/,
          /two.yaml: object 2: metadata.name is missing/,
          /two.yaml: ConfigMap\/a is also in .*one.yaml/,
          /tabs.yaml:2: /,
          /twice.yaml:3: duplicate/,
          /cannot read absent.yaml: no such file/,
        ];
        assert.equal(problems.length, expected.length, problems.join("\n"));
        problems.forEach((problem, i) => assert.match(problem, expected[i]));
        return true;
      },
    );
  });
});
