const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { assignments, parseFacts } = require("../../ssh/script");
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
});

describe("a script's facts", () => {
  it("are found among whatever else the host prints", () => {
    const stdout = `Welcome!\nno newline\nmuster-fact a ${btoa("one\ntwo\n")}\nbye\nmuster-fact empty `;
    assert.deepEqual(parseFacts(stdout), { a: "one\ntwo", empty: "" });
  });
});
