const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { assignments, parseFacts } = require("../../ssh/script");

const PIECES = [
  "'",
  '"',
  "$(false)",
  "`false`",
  "\\",
  "\n",
  " ",
  "*",
  ";",
  "$HOME",
  "!",
  "#",
  "é容",
  "-n",
  "%s",
  "\t",
  "&",
];

/** The same texts in every run. */
function awkwardTexts(count) {
  let seed = 1;
  const next = (below) => (seed = (seed * 48271) % 2147483647) % below;
  return Array.from({ length: count }, () =>
    Array.from({ length: next(8) }, () => PIECES[next(PIECES.length)]).join(""),
  );
}

describe("a script's values", () => {
  it("reach bash as the text they are, through the login shell", () => {
    const texts = awkwardTexts(300);
    const payload = `${assignments({ LIST: texts, ONE: texts.join("") })}printf '%s\\0' "\${LIST[@]}" "$ONE"`;
    const input = `${assignments({ PAYLOAD: payload })}printf '%s' "$PAYLOAD" | bash`;
    assert.deepEqual(execFileSync("sh", ["-s"], { input, encoding: "utf8" }).split("\0"), [
      ...texts,
      texts.join(""),
      "",
    ]);
  });
});

describe("a script's facts", () => {
  it("are found among whatever else the host prints", () => {
    const stdout = `Welcome!\nno newline\nmuster-fact a ${btoa("one\ntwo\n")}\nbye\nmuster-fact empty `;
    assert.deepEqual(parseFacts(stdout), { a: "one\ntwo", empty: "" });
  });
});
