// The rules of docs/architecture.md: the way imports run, and what a new setting, network or OS family must bring.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");
const { validate } = require("../../config/schema/validate");
const { configDigest, DIGEST_OF, runtimeDigest, setupDigest } = require("../../plan/kubernetes/nodes/digests");
const { useScratch } = require("../support/scratch");
const { controlPlane, worker } = require("../support/world");

const ROOT = path.join(__dirname, "../..");
const textsIn = (folder) =>
  fs
    .readdirSync(path.join(ROOT, folder))
    .sort()
    .map((name) => [name, fs.readFileSync(path.join(ROOT, folder, name), "utf8")]);

describe("the layout", function () {
  this.timeout(120_000);
  const write = useScratch();

  it("has a checker that fails on a circle, on a way back up and on a plan that reads files", () => {
    const files = {
      "components/kubernetes/index.ts": 'import "./survey"; export type Context = 1;',
      "components/kubernetes/survey.ts": 'import type { Context } from "./index"; export type Same = Context;',
      "plan/bundle.ts": 'import "./swarm";',
      "plan/swarm.ts": 'import "./settings";',
      "plan/settings.ts": 'import "./bundle"; import "node:fs";',
      "components/step.ts": 'import "../cli/leave";',
      "cli/leave.ts": "",
      "survey/swarm/deep.ts": 'import "../../components/step";',
    };
    const cwd = path.dirname(write("package.json", "{}"));
    for (const [name, text] of Object.entries(files)) write(name, text);
    const args = ["--config", path.join(ROOT, ".dependency-cruiser.js"), "cli", "components", "plan", "survey"];
    const { status, stdout } = spawnSync(path.join(ROOT, "node_modules/.bin/depcruise"), args, {
      cwd,
      encoding: "utf8",
    });
    assert.deepEqual(
      [status, [...stdout.matchAll(/error (\S+): (\S+)/g)].map(([, rule, file]) => `${rule} ${file}`).sort()],
      [
        5,
        [
          "no-circle components/kubernetes/index.ts",
          "no-circle plan/bundle.ts",
          "no-way-back components/step.ts",
          "no-way-back survey/swarm/deep.ts",
          "plan-reads-no-file plan/settings.ts",
        ],
      ],
    );
  });

  it("has the same names in the file of each OS family", () => {
    const [first, ...others] = textsIn("components/shell/os").map(([, text]) =>
      text.match(/(?<=^ {2})\w+(?==|\(\))/gm).sort(),
    );
    assert.ok(others.length > 0);
    for (const names of others) assert.deepEqual(names, first);
  });

  describe("for a new setting", () => {
    it("does not compile until its digest is named", () => {
      const [schema, digests] = ["config/schema/index.ts", "plan/kubernetes/nodes/digests.ts"].map((file) =>
        path.join(ROOT, file),
      );
      const options = { strict: true, module: ts.ModuleKind.Node20, types: ["node"] };
      const host = ts.createCompilerHost(options);
      const { readFile } = host;
      host.readFile = (file) =>
        file === schema
          ? readFile(file).replace("  kubeletArgs:", "  tracing: z.boolean().optional(),\n$&")
          : readFile(file);
      const program = ts.createProgram([digests], options, host);
      const errors = program.getSemanticDiagnostics(program.getSourceFile(digests));
      assert.equal(errors.length, 1);
      assert.match(ts.flattenDiagnosticMessageText(errors[0].messageText), /"kubernetes.tracing"' is missing/);
    });

    afterEach(() => delete DIGEST_OF["kubernetes.tracing"]);
    it("changes that digest once it is set, and no other", () => {
      const spec = validate([{ source: "test", settings: { hosts: { m: controlPlane(1), n: worker(2) } } }]);
      const set = { ...spec, kubernetes: { ...spec.kubernetes, tracing: true } };
      const digestsOf = (each) => [
        setupDigest(each),
        runtimeDigest(each),
        ...each.hosts.map((host) => configDigest(each, host)),
      ];
      const before = digestsOf(spec);
      const changes = { setup: [0], runtime: [1], config: [2, 3], "control-plane config": [2] };
      for (const [kind, changed] of Object.entries(changes)) {
        DIGEST_OF["kubernetes.tracing"] = kind;
        assert.deepEqual(digestsOf(spec), before);
        assert.deepEqual(
          digestsOf(set).flatMap((each, index) => (each === before[index] ? [] : index)),
          changed,
        );
      }
    });
  });
});
