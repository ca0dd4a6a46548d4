// Finds what a script reads and reports, in the functions that it can reach. It relies on the way Muster writes shell:
// inputs are capitalised, a function ends at the indentation at which it starts, and a function that reports ends in "fact".
const fs = require("node:fs");
const path = require("node:path");
const { sourcesIn } = require("../../ssh/script");

/** Bash's own, the environment's, and what `render` gives every script. */
const AMBIENT = /^(BASH_REMATCH|SECONDS|RANDOM|HTTPS?_PROXY|NO_PROXY|HOST|SECRETS)$/;

function textOf(file, seen = new Set()) {
  if (seen.has(file)) return "";
  seen.add(file);
  const text = fs.readFileSync(file, "utf8").replace(/^ *#.*\n/gm, "");
  return sourcesIn(text, path.dirname(file), (other) => textOf(other, seen));
}

function reachable(text) {
  const functions = new Map();
  let code = text.replace(/^( *)([\w-]+)\(\) \{\n([^]*?)^\1\}\n/gm, (_, indent, name, body) => {
    functions.set(name, (functions.get(name) ?? "") + body);
    return "";
  });
  // A word in a message or a path names no function, and "adapt_$NETWORK" may name several.
  const isCalled = (name) =>
    new RegExp(`(?<![\\w./=-])${name}(?![\\w./=-])|"${name.split("_")[0]}_\\$`).test(
      code.replace(/\b(fail|step|echo) "[^"$]*/g, ""),
    );
  for (let name; (name = [...functions.keys()].find(isCalled)); functions.delete(name)) code += functions.get(name);
  return code;
}

/** Gives {scalars, arrays, assigned, facts}. A fact that ends in a variable is given as PREFIX*. */
function readShell(file) {
  const code = reachable(textOf(file));
  const all = (pattern) => [...code.matchAll(pattern)];
  const reads = [
    ...all(/\$\{?[#!]?([A-Z][A-Z0-9_]*)\b(\[?)/g),
    ...all(/(?<=\(\([^)]*)(?<![\w{$#])([A-Z][A-Z0-9_]+)\b()/g),
  ];
  const named = (isArray) =>
    new Set(reads.filter(([, name, index]) => !!index === isArray && !AMBIENT.test(name)).map(([, name]) => name));
  return {
    scalars: named(false),
    arrays: named(true),
    assigned: new Set(
      all(/(?<![\w$/"{-])([A-Z][A-Z0-9_]*)\+?=|(?:for|read -r -d '') ([A-Z]+) /g).map((match) => match[1] ?? match[2]),
    ),
    facts: new Set(all(/fact "?([a-zA-Z][\w:-]*)(\$?)/g).map(([, name, more]) => (more ? `${name}*` : name))),
  };
}

module.exports = { readShell };
