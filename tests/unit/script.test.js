const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const { assignments, parseFacts, render, renderPacked } = require("../../ssh/script");
const { useScratch } = require("../support/scratch");
const { generator } = require("../support/texts");

describe("a script's values", () => {
  it("reach bash as the text they are, through the login shell", () => {
    const texts = ["", ...generator(1).texts(300)];
    const payload = `${assignments({ LIST: texts, ONE: texts.join("") })}printf '%s\\0' "\${LIST[@]}" "$ONE"`;
    const input = `${assignments({ PAYLOAD: payload })}printf '%s' "$PAYLOAD" | bash`;
    assert.deepEqual(execFileSync("sh", ["-s"], { input, encoding: "utf8" }).split("\0"), [
      ...texts,
      texts.join(""),
      "",
    ]);
  });

  it("are arrays by column if they are a table, with a line for each item of a list", () => {
    const texts = generator(4).texts(40);
    const ROWS = texts.map((text, index) => ({ text, isOdd: index % 2 === 1, words: ["a b", String(index)] }));
    const show =
      'for i in "${!ROWS[@]}" "${!NONE[@]}"; do printf "%s\\0" "${ROWS_TEXT[i]}|${ROWS_IS_ODD[i]}|${ROWS_WORDS[i]}"; done';
    const input = `set -u\n${assignments({ ROWS, NONE: [] })}${show}`;
    assert.deepEqual(
      execFileSync("bash", { input, encoding: "utf8" }).split("\0").slice(0, -1),
      texts.map((text, index) => `${text}|${index % 2 ? "yes" : ""}|a b\n${index}`),
    );
  });
});

describe("a packed script", () => {
  const write = useScratch();
  const target = { name: "n1", address: "192.0.2.1", ssh: { user: "root", port: 22 } };
  const sh = (input) => spawnSync("sh", ["-s"], { input, encoding: "utf8" });

  it("does what the plain one does, and nothing once it is damaged", function () {
    if (process.getuid() !== 0) this.skip();
    const WORDS = generator(2).texts(50).join("");
    const script = { file: write("echo.sh", 'printf %s "$WORDS"\n'), values: { WORDS }, deadline: 10 };
    const packed = renderPacked(target, script);
    assert.equal(sh(packed).stdout, `${WORDS}\nmuster-ended\n`);
    assert.equal(sh(packed).stdout, sh(render(target, script)).stdout);
    const { status, stdout, stderr } = sh(packed.replace(/(PACKED='.{200}).{40}/, "$1"));
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /n1 \(192\.0\.2\.1\): cannot unpack/);
  });
});

describe("a script's facts", () => {
  it("are found among whatever else the host prints", () => {
    const stdout = `Welcome!\nno newline\nmuster-fact a ${btoa("one\ntwo\n")}\nbye\nmuster-fact empty `;
    assert.deepEqual(parseFacts(stdout), { a: "one\ntwo", empty: "" });
  });
});
