// Awkward text, seeded so that a failure repeats.
const PIECES = [
  ..."'\"\\$`#;&|*!?[]{}:,=-~% \t\n",
  ...["$(echo x)", "`echo x`", "$HOME", "${HOME}", "%s", "%h", "-n", "\\n", "\x1b[2J", "\u202e", "é", "节"],
  ...["007", "1.30", "1e3", "true", "null", "a", "<<"],
];

/** Pieces of valid names and label values that YAML would sooner read as numbers, dates or booleans. */
const NUMBER_LIKE = [
  "0",
  "1",
  "7",
  "1_0",
  "0x",
  "0X",
  "0o",
  "0O",
  "0b",
  "0B",
  "e3",
  "E3",
  "F",
  "1.5",
  "y",
  "no",
  "null",
];

function generator(seed, pieces = PIECES) {
  let state = seed;
  const below = (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
  const text = () => Array.from({ length: 1 + below(5) }, () => pieces[below(pieces.length)]).join("");
  return { below, text, texts: (count) => Array.from({ length: count }, text) };
}

module.exports = { generator, NUMBER_LIKE };
