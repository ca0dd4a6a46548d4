// Seeded, so a failure repeats.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { splitWords } = require("../../../config/formats/ansible/words");
const { MusterError } = require("../../../config/errors");
const { nativeText } = require("../../../config/formats/native");
const { shellWord } = require("../../../config/text/shell");
const { generator } = require("../../support/texts");
const { check, edited, fixtureText, specOf, write } = require("./support");

const wordsByShell = (line) =>
  execFileSync("sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);

describe("any text", () => {
  it("stays one word in a command that is shown, for the real shell and for the INI reader", () => {
    const texts = generator(1).texts(500);
    const line = texts.map(shellWord).join(" ");
    assert.deepEqual(wordsByShell(line), texts);
    assert.deepEqual(splitWords(line).words, texts);
  });

  it("stays the same password from a KubeKey file to the spec", () => {
    for (const password of generator(2).texts(100)) {
      const spec = specOf(write(edited("kubekey.yaml", ["007312", JSON.stringify(password)])));
      assert.equal(spec.hosts[0].ssh.password, password);
    }
  });

  it("stays the same argument and path through an import", () => {
    for (const text of generator(3).texts(200)) {
      const hosts = { a: { address: "192.0.2.1", roles: ["control-plane"], ssh: { keyPath: `/${text}` } } };
      const written = nativeText({ hosts, kubernetes: { kubeletArgs: { a: text } } }, ".", [text]).text;
      const spec = specOf(write(written));
      assert.deepEqual([spec.hosts[0].ssh.keyPath, spec.kubernetes.kubeletArgs.a], [`/${text}`, text]);
      assert.doesNotMatch(written.replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
    }
  });

  for (const name of ["native.yaml", "kubekey.yaml", "kubekey-v4.yaml", "kubespray.yaml", "kubespray.ini"]) {
    it(`put anywhere in ${name} gives a reading, or printable errors that each have a line`, () => {
      const random = generator(4);
      const clean = fixtureText(name);
      for (let round = 0; round < 300; round++) {
        const cut = random.below(clean.length);
        const text = clean.slice(0, cut) + random.text() + clean.slice(cut + random.below(12));
        try {
          const { warnings, refusals } = check(text);
          assert.doesNotMatch([...warnings, ...refusals].join(), /[\p{Cc}\p{Cf}]/u, text);
        } catch (error) {
          if (!(error instanceof MusterError)) throw error;
          for (const problem of error.problems)
            assert.match(problem, /^\S+list:\d+: [^\p{Cc}\p{Cf}]+$/u, `${problem}\n${text}`);
        }
      }
    });
  }
});
