// `npm run test:soak -- --seed N --steps M`: random edits and accidents on lab hosts, with the promises checked after each.
const { parseArgs } = require("node:util");
const { Lab } = require("../support/lab");
const { Project } = require("../support/project");
const { ReleasedProject } = require("../support/lab/releases");
const { ACCIDENTS, Operator } = require("./operator");
const { Promises } = require("./promises");

const { values: options } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    steps: { type: "string", default: "40" },
    /** Adds a Swarm, beside a smaller Kubernetes. */
    swarm: { type: "boolean" },
    /** Some of ACCIDENTS, with commas. */
    only: { type: "string", default: ACCIDENTS.join() },
    /** The commit of a release, to run in place of this checkout. */
    release: { type: "string" },
  },
});

async function soak(lab, story) {
  const project = options.release ? new ReleasedProject(lab, options.release, "soak") : new Project(lab, "soak");
  // Every release so far can build this version.
  const version = options.release && "v1.34.3";
  const operator = new Operator(project, {
    seed: Number(options.seed),
    accidents: options.only.split(","),
    swarm: options.swarm,
    version,
  });
  const promises = new Promises(operator);
  const take = async (title, step) => {
    const began = Date.now();
    story.push(title);
    const note = (words) => (story[story.length - 1] += ` ${words};`);
    const run = await step(note);
    note(`exit ${run.code}`);
    await promises.check(run).catch((error) => {
      console.log(run.output);
      throw error;
    });
    console.log(`${story.at(-1)} ${Math.round((Date.now() - began) / 1000)} s`);
  };
  await take("Build:", (note) => operator.build(note));
  for (let step = 1; step <= Number(options.steps); step++)
    await take(`${step}.`, (note) => operator.step(note, promises.seen));
  await take("Finish:", (note) => operator.finish(note));
  await take("Destroy:", (note) => operator.destroy(note));
  project.remove();
}

async function main() {
  const unknown = options.only.split(",").filter((name) => !ACCIDENTS.includes(name));
  if (unknown.length > 0 || !/^\d+ \d+$/.test(`${options.seed} ${options.steps}`)) {
    throw new Error(`--seed and --steps take whole numbers, and --only some of ${ACCIDENTS.join()}.`);
  }
  const lab = new Lab((process.env.MUSTER_LAB ??= `test-soak-${options.seed}`));
  const story = [];
  await lab.run(["down"]);
  try {
    await soak(lab, story);
    console.log(`${options.steps} steps broke no promise.`);
  } catch (error) {
    console.log(`${error.message}\n\nAfter these steps:\n${story.join("\n")}`);
    console.log(`\nTo take them again: npm run test:soak -- ${process.argv.slice(2).join(" ")}`);
    process.exitCode = 1;
  }
  if (!process.env.MUSTER_KEEP_LAB) await lab.run(["down"]);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
