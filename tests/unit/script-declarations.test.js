// Compares each `declareScript` with its shell file. Bash would take a misspelt array for an empty one.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");
const { useScratch } = require("../support/scratch");
const { readShell } = require("../support/shell-reader");

const ROOT = path.join(__dirname, "../..");
const filesIn = (ending) =>
  ["components", "survey", "ssh"].flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .filter((name) => name.endsWith(ending))
      .map((name) => path.join(ROOT, folder, name)),
  );

/** Each has the file, its inputs as {name, isArray, origin}, and its facts. */
function declarations() {
  const files = filesIn(".ts").filter((file) => fs.readFileSync(file, "utf8").includes("declareScript<"));
  const program = ts.createProgram(files, { strict: true, module: ts.ModuleKind.Node20, types: [] });
  const checker = program.getTypeChecker();
  const inputsOf = (field) => {
    const type = checker.getTypeOfSymbol(field);
    const isArray = checker.isArrayType(type);
    const [item] = isArray ? checker.getTypeArguments(type) : [];
    const isTable = item && item.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection);
    const columns = (isTable ? item.getProperties() : []).map(
      ({ name }) => `_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`,
    );
    return ["", ...columns].map((column) => ({ name: field.name + column, isArray, origin: field }));
  };
  const found = [];
  const walk = (node, folder) => {
    if (ts.isCallExpression(node) && node.expression.getText() === "declareScript") {
      const [inputs, facts] = node.typeArguments.map((each) => checker.getTypeFromTypeNode(each));
      found.push({
        file: path.join(folder, node.arguments[1].text),
        inputs: inputs.getProperties().flatMap(inputsOf),
        facts: (facts ? (facts.isUnion() ? facts.types : [facts]) : []).map(
          (fact) => fact.value ?? `${fact.texts[0]}*`,
        ),
      });
    }
    ts.forEachChild(node, (child) => walk(child, folder));
  };
  for (const file of files) walk(program.getSourceFile(file), path.dirname(file));
  return found;
}

function differences({ inputs, facts }, { scalars, arrays, assigned, facts: reported }) {
  const declared = new Map(inputs.map(({ name, isArray }) => [name, isArray]));
  // Any script may be given REPORT_ONLY, and then reports `failure`.
  const isOwn = (name) => assigned.has(name) || name === "REPORT_ONLY";
  return [
    ...[...scalars, ...arrays].filter((name) => !declared.has(name) && !isOwn(name)).map((name) => `reads ${name}`),
    ...[...arrays].filter((name) => declared.get(name) === false).map((name) => `reads ${name} as an array`),
    ...[...scalars].filter((name) => declared.get(name) && !arrays.has(name)).map((name) => `reads ${name} as a text`),
    ...[...reported].filter((name) => name !== "failure" && !facts.includes(name)).map((name) => `reports ${name}`),
    ...facts.filter((name) => !reported.has(name)).map((name) => `never reports ${name}`),
  ];
}

describe("a script and its declaration", function () {
  this.timeout(120_000);
  const write = useScratch();
  let scripts;
  before(() => (scripts = declarations().map((each) => ({ ...each, shell: readShell(each.file) }))));
  const nameOf = ({ file }) => path.relative(ROOT, file);

  it("name the same inputs and facts", () => {
    assert.deepEqual(
      scripts.flatMap((each) => differences(each, each.shell).map((what) => `${nameOf(each)} ${what}`)),
      [],
    );
  });

  it("leave no input unread, though scripts that share a group of them may each read a part", () => {
    const isRead = ({ name, origin }) =>
      scripts.some(
        ({ inputs, shell }) =>
          inputs.some((input) => input.origin === origin) && (shell.scalars.has(name) || shell.arrays.has(name)),
      );
    assert.deepEqual(
      scripts.flatMap((each) =>
        each.inputs.filter((input) => !isRead(input)).map(({ name }) => `${nameOf(each)} ${name}`),
      ),
      [],
    );
  });

  it("exist once for every shell file that no other sources", () => {
    const texts = filesIn(".sh")
      .map((file) => fs.readFileSync(file, "utf8"))
      .join("");
    const isSourced = (file) =>
      new RegExp(`^source (\\S*/)?${path.basename(file)}$|/${path.basename(path.dirname(file))}/\\*\\.sh`, "m").test(
        texts,
      );
    const declared = scripts.map(({ file }) => file);
    const undeclared = filesIn(".sh").filter((file) => !declared.includes(file) && !isSourced(file));
    assert.deepEqual(undeclared.map((file) => nameOf({ file })).sort(), [
      "ssh/ahead/run-kept.sh",
      "ssh/launch.sh",
      "ssh/unpack.sh",
    ]);
    assert.equal(new Set(declared).size, declared.length);
  });

  it("differ once the script misspells an array or a fact", () => {
    const script = scripts.find((each) => nameOf(each) === "components/kubernetes/roll-call/roll-call.sh");
    const copy = write("copy.sh", "");
    const text = fs
      .readFileSync(script.file, "utf8")
      .replace(
        /^source (.*)/gm,
        (_, other) => `source ${path.relative(path.dirname(copy), path.join(script.file, "..", other))}`,
      );
    const withEdit = (edited) => differences(script, readShell(write("copy.sh", edited)));
    assert.deepEqual(withEdit(text), []);
    assert.deepEqual(withEdit(text.replace("${!LEAVING[@]}", "${!LEAVNIG[@]}")), ["reads LEAVNIG"]);
    assert.deepEqual(withEdit(text.replace("${CORDONED[@]}", "$CORDONED")), ["reads CORDONED as a text"]);
    assert.deepEqual(withEdit(`${text}fact passed <<<yes\n`), ["reports passed"]);
  });
});
