const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const { sendAhead } = require("../../ssh/ahead");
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

describe("a script that is sent ahead", () => {
  const write = useScratch();
  const target = { name: "n1", address: "192.0.2.1", ssh: { user: "root", port: 22 } };
  const WORDS = generator(3).texts(50).join("");

  /** Runs the texts in turn, as a host would, with a /run of their own. Gives what each printed. */
  function onHost(...texts) {
    const each = texts.map((text, i) => `sh -s <${write(`${i}.sh`, text)} 2>&1; printf '%s\\0' $?`);
    const command = ["--mount", "sh", "-ec", `mount -t tmpfs none /run; set +e; ${each.join("; ")}`];
    return execFileSync("unshare", command, { encoding: "utf8" }).split("\0").slice(0, -1);
  }

  async function sent() {
    const script = { file: write("echo.sh", 'printf %s "$WORDS"\n'), values: { WORDS }, deadline: 10 };
    let keep;
    const short = await sendAhead(async (host, each) => (keep = render(host, each)), target, script);
    return { keep, short };
  }

  before(function () {
    if (spawnSync("unshare", ["--mount", "true"]).status !== 0) this.skip();
  });

  it("is root's alone, runs once with its text whole, and leaves nothing", async () => {
    const { keep, short } = await sent();
    const [, mode, first, left, second] = onHost(keep, "stat -c %a /run/*", short, "ls /run", short);
    assert.deepEqual([mode, first, left], ["600\n0", `${WORDS}0`, "0"]);
    assert.match(second, /^n1 \(192\.0\.2\.1\): has lost its script, as in a reboot\. Rerun pulumi up\.\n1$/);
    assert.ok(!short.includes("WORDS"));
  });

  it("takes the place of a killed run's, whose step cannot run it", async () => {
    const [killed, next] = [await sent(), await sent()];
    const [, , count, late] = onHost(killed.keep, next.keep, "ls /run | wc -l", killed.short);
    assert.equal(count, "1\n0");
    assert.match(late, /has lost/);
  });
});

describe("a script's facts", () => {
  it("are found among whatever else the host prints", () => {
    const stdout = `Welcome!\nno newline\nmuster-fact a ${btoa("one\ntwo\n")}\nbye\nmuster-fact empty `;
    assert.deepEqual(parseFacts(stdout), { a: "one\ntwo", empty: "" });
  });
});
