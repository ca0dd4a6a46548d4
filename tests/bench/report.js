// The benchmark's figures as a table and a chart.
const fs = require("node:fs");
const path = require("node:path");
const { rowsOf } = require("./rows");

const docs = (name) => path.join(__dirname, "../../docs", name);
const [OPEN, CLOSE] = ["<!-- Written by `npm run bench -- --record`. -->", "<!-- End of the figures. -->"];

function table(results) {
  const verdict = (value, limit, unit) =>
    limit === undefined ? "" : `${limit}${unit}: ${value <= limit ? "met" : "**missed**"}`;
  const rows = [
    ["Measure", "Result", "Target, at most"],
    ["---", "---", "---"],
    ...rowsOf(results).map(({ measure, seconds, against, ratio, value, unit, limit }) =>
      ratio
        ? [measure, `${seconds} s against ${against} s: ${ratio.toFixed(2)}×`, verdict(ratio, limit, "×")]
        : [measure, `${value}${unit}`, verdict(value, limit, unit)],
    ),
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Each bar is a ratio as a share of its target, so that one line marks all the targets. */
function chart(results) {
  const rows = rowsOf(results).filter(({ ratio, limit }) => ratio && limit);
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
