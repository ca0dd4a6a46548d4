// `npm run build`: the code that the package ships, in dist/, with the scripts, templates and other files that it reads.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { include: folders } = require("../tsconfig.build.json");

// Every install runs this. One with --omit=dev has no compiler, and its program runs from source.
if (!fs.existsSync("node_modules/typescript")) process.exit(0);

fs.rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"], {
  stdio: "inherit",
});
// The JavaScript in cli/ is the package's entry points, which ship where they are.
for (const folder of folders.map((name) => (name === "cli" ? "cli/templates" : name))) {
  const filter = (file) => folder === "cli/templates" || !file.endsWith(".ts");
  fs.cpSync(folder, `dist/${folder}`, { recursive: true, filter });
}
