// on-mocks.js PART COUNT: the parts of the benchmark that time the real engine and program alone. It prints JSON.
const assert = require("node:assert/strict");
const { withMockHosts } = require("./mock-hosts");
const { median, ROUNDS } = require("./rounds");
const { UP } = require("./stopwatch");

const FEW = 4;
const [HUNDRED, THOUSAND] = [100, 1000];

function previewAndAdd(count) {
  return withMockHosts(async ({ server, project, watch, pulumi, listOf }) => {
    project.write("hosts.yaml", listOf(count));
    const runs = [await watch.time(project.folder, UP, { PULUMI_SKIP_CHECKPOINTS: "true" })];
    const state = await pulumi("stack", "export");
    const follow = async (size) => server.follow(listOf(size), await pulumi("stack", "export", "--show-secrets"));
    await follow(count);
    const preview = await watch.preview(project.folder);
    const adds = [];
    for (let next = count; next < count + ROUNDS; next++) {
      project.write("hosts.yaml", listOf(next + 1));
      adds.push(await watch.time(project.folder, UP));
      assert.match(adds.at(-1).output, new RegExp(`Plan: join n${next}\\s`));
      await follow(next + 1);
    }
    return {
      count,
      preview: preview.seconds,
      add: median(adds).seconds,
      mebibytes: Math.max(...[...runs, preview, ...adds].map(({ mebibytes }) => mebibytes)),
      kibibytesEach: Math.ceil(state.length / 1024 / count),
    };
  });
}

function emptyPreview() {
  return withMockHosts(async ({ project, watch }) => {
    project.write("index.ts", "");
    await watch.time(project.folder, UP);
    return (await watch.preview(project.folder)).seconds;
  });
}

function create(count) {
  return withMockHosts(async ({ project, watch, listOf }) => {
    project.write("hosts.yaml", listOf(count));
    const { seconds, mebibytes, ownMebibytes } = await watch.time(project.folder, UP);
    return { count, seconds, mebibytes, engineMebibytes: ownMebibytes };
  });
}

const PARTS = {
  mocks: async (count) => ({
    few: await previewAndAdd(FEW),
    emptyPreview: await emptyPreview(),
    small: await previewAndAdd(count),
    large: await previewAndAdd(10 * count),
  }),
  thousand: async () => ({ small: await create(HUNDRED), large: await create(THOUSAND) }),
};

PARTS[process.argv[2]](Number(process.argv[3])).then((results) => console.log(JSON.stringify(results)));
