// `npm run bench`: docs/performance.md has the method.
const { program, InvalidArgumentError, Option } = require("commander");
const { Lab } = require("../support/lab");
const { onBlankHosts } = require("./on-blank-hosts");
const { onFiles } = require("./on-files");
const { onHosts } = require("./on-hosts");
const { onRelease } = require("./on-release");
const { onUpgrade } = require("./on-upgrade");
const { record, table } = require("./report");

function size(text) {
  if (/^\d+$/.test(text) && text >= 4 && text <= 200) return Number(text);
  throw new InvalidArgumentError("Choose from 4 to 200.");
}

const lab = new Lab("bench");

async function onMocks(part, count) {
  const loader = require.resolve("../../cli/typescript.js");
  const command = [process.execPath, "--require", loader, require.resolve("./on-mocks.js"), part, String(count)];
  return JSON.parse(await lab.run(["exec", "--", ...command]));
}

const PARTS = {
  blank: () => onBlankHosts(lab),
  upgrade: () => onUpgrade(lab),
  release: () => onRelease(lab),
  hosts: (count) => onHosts(lab, count),
  mocks: (count) => onMocks("mocks", count),
  thousand: (count) => onMocks("thousand", count),
  files: onFiles,
};

const {
  hosts,
  only,
  record: recording,
} = program
  .option("--hosts <count>", "the size of the large cluster", size, 60)
  .addOption(new Option("--only <part...>", "run these parts").choices(Object.keys(PARTS)))
  .option("--record", "write the figures and the chart into docs/")
  .parse()
  .opts();

async function main() {
  for (const part of only ?? Object.keys(PARTS)) {
    const clear = () => part !== "files" && lab.run(["down"]);
    await clear();
    const results = { [part]: await PARTS[part](hosts).finally(clear) };
    console.log(table(results));
    if (recording) record(results);
  }
}

main();
