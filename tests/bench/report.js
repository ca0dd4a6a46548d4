// The benchmark's figures as a table and a chart.
const fs = require("node:fs");
const path = require("node:path");

const docs = (name) => path.join(__dirname, "../../docs", name);
const [OPEN, CLOSE] = ["<!-- Written by `npm run bench -- --record`. -->", "<!-- End of the figures. -->"];

/** Each compares `seconds` with `against`, and may be at most `limit` times that. */
function ratios({ blank, hosts, mocks, files }) {
  const rows = [];
  const add = (measure, seconds, against, limit) =>
    rows.push({ measure, seconds, against, limit, ratio: seconds / against });
  if (blank) {
    const { count, script, muster } = blank;
    add(`Build ${count} blank hosts, against the plain script`, muster.build.seconds, script.build, 0.7);
    add("Add a blank worker, against the plain script", muster.add.seconds, script.add, 1.2);
  }
  if (hosts) {
    const { count, smallCount, baseline, small, large } = hosts;
    add(`Build ${count} hosts, against the plain script`, large.build, baseline, 1.1);
    add(`Add a worker to ${count}, against adding one to ${smallCount}`, large.add, small.add, 1.5);
    add(`Preview ${count} hosts, against an empty program`, large.preview, large.emptyPreview, 3);
  }
  if (mocks) {
    const { small, large } = mocks;
    add(`Preview ${large.count} mock hosts, against ${small.count}`, large.preview, small.preview, 10);
    add(`Add a worker to ${large.count} mock hosts, against ${small.count}`, large.add, small.add, 10);
    add(`Create ${large.count} mock hosts, against ${small.count}, with no checkpoints`, large.create, small.create);
  }
  if (files) {
    const { small, large } = files;
    add(`Check a file of ${large.count} hosts, against ${small.count}`, large.seconds, small.seconds, 10);
  }
  return rows;
}

function amounts({ blank, hosts, mocks, files }) {
  const beyondNoChange = ({ setting, noChange }) => Math.round(setting.seconds - noChange.seconds);
  const { count, controlPlanes, large } = hosts ?? {};
  const ofMocks = ({ count, stateMebibytes }) => [`The state of ${count} mock hosts`, stateMebibytes, " MiB"];
  const ofFiles = ({ count, mebibytes }) => [`Peak memory to check a file of ${count} hosts`, mebibytes, " MiB"];
  return [
    blank && [
      `Change a kubelet setting on ${blank.count} hosts, beyond a run with no change`,
      beyondNoChange(blank.muster),
      " s",
      30,
    ],
    hosts && ["Logins to old workers while one is added", large.oldWorkerLogins, "", 0],
    hosts && ["Logins in a preview with no change", large.previewLogins, "", controlPlanes],
    hosts && [`The program's peak memory at ${count} hosts`, large.mebibytes, " MiB", 500],
    mocks && [`The program's peak memory at ${mocks.large.count} mock hosts`, mocks.large.mebibytes, " MiB"],
    ...(mocks ? [mocks.small, mocks.large].map(ofMocks) : []),
    ...(files ? [files.small, files.large].map(ofFiles) : []),
    files && ["The slowest refusal of a file past a limit", files.refusal, " s", 2],
  ].filter(Boolean);
}

function table(results) {
  const verdict = (value, limit, unit) =>
    limit === undefined ? "" : `${limit}${unit}: ${value <= limit ? "met" : "**missed**"}`;
  const rows = [
    ["Measure", "Result", "Target, at most"],
    ["---", "---", "---"],
    ...ratios(results).map(({ measure, seconds, against, ratio, limit }) => [
      measure,
      `${seconds} s against ${against} s: ${ratio.toFixed(2)}×`,
      verdict(ratio, limit, "×"),
    ]),
    ...amounts(results).map(([measure, value, unit, limit]) => [
      measure,
      `${value}${unit}`,
      verdict(value, limit, unit),
    ]),
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Each bar is a ratio as a share of its target, so that one line marks all the targets. */
function chart(results) {
  const rows = ratios(results).filter(({ limit }) => limit);
  const [left, room, pitch] = [340, 300, 30];
  const target = room / Math.max(1, ...rows.map(({ ratio, limit }) => ratio / limit));
  const height = pitch * (rows.length + 1) + 10;
  const bar = ({ measure, ratio, limit }, index) => {
    const [y, width] = [pitch * (index + 1), Math.round((target * ratio) / limit)];
    return [
      `<text x="${left - 10}" y="${y + 15}" text-anchor="end">${measure}</text>`,
      `<rect x="${left}" y="${y}" width="${width}" height="20" fill="${ratio <= limit ? "#2f7ab9" : "#d9772b"}"/>`,
      `<text x="${left + room + 10}" y="${y + 15}">${ratio.toFixed(2)}× of ${limit}×</text>`,
    ];
  };
  const x = Math.round(left + target);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="100%" height="100%" fill="white"/>`,
    ...rows.flatMap(bar),
    `<path d="M${x} 22V${height - 10}" stroke="black" stroke-dasharray="4"/>`,
    `<text x="${x}" y="16" text-anchor="middle">target</text>`,
    "</svg>\n",
  ].join("\n");
}

/** A part that did not run keeps its figures. */
function record(parts) {
  const earlier = fs.existsSync(docs("figures/performance.json"))
    ? JSON.parse(fs.readFileSync(docs("figures/performance.json"), "utf8"))
    : {};
  const results = { ...earlier, ...parts };
  const [before, after] = fs.readFileSync(docs("performance.md"), "utf8").split(OPEN);
  fs.writeFileSync(docs("figures/performance.json"), `${JSON.stringify(results, null, 2)}\n`);
  fs.writeFileSync(docs("figures/performance.svg"), chart(results));
  fs.writeFileSync(
    docs("performance.md"),
    `${before}${OPEN}\n\n${table(results)}\n\n${after.slice(after.indexOf(CLOSE))}`,
  );
}

module.exports = { record, table };
