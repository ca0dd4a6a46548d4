// `npm run bench`: docs/performance.md has the method.
const { program, InvalidArgumentError, Option } = require("commander");
const { Lab } = require("../support/lab");
const { onBlankHosts } = require("./on-blank-hosts");
const { onFiles } = require("./on-files");
const { onHosts } = require("./on-hosts");
const { record, table } = require("./report");

function size(text) {
  if (/^\d+$/.test(text) && text >= 4 && text <= 200) return Number(text);
  throw new InvalidArgumentError("Choose from 4 to 200.");
}

const {
  hosts,
  only,
  record: recording,
} = program
  .option("--hosts <count>", "the size of the cluster", size, 60)
  .addOption(new Option("--only <part>", "run one part").choices(["blank", "hosts", "mocks", "files"]))
  .option("--record", "write the figures and the chart into docs/")
  .parse()
  .opts();

const lab = new Lab("bench");
const PARTS = {
  blank: () => onBlankHosts(lab),
  hosts: () => onHosts(lab, hosts),
  files: onFiles,
  mocks: async () => {
    const loader = require.resolve("../../cli/typescript.js");
    const command = [process.execPath, "--require", loader, require.resolve("./on-mocks.js"), String(hosts)];
    return JSON.parse(await lab.run(["exec", "--", ...command]));
  },
};

async function main() {
  for (const part of only ? [only] : Object.keys(PARTS)) {
    const clear = () => part !== "files" && lab.run(["down"]);
    await clear();
    const results = { [part]: await PARTS[part]().finally(clear) };
    console.log(table(results));
    if (recording) record(results);
  }
}

main();
