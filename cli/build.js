// `npm run build`: the library that other programs import, in dist/, with the files that hosts get beside it.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");

// Every install runs this. One with --omit=dev has no compiler, and its program runs from source.
if (!fs.existsSync("node_modules/typescript")) process.exit(0);

fs.rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"], {
  stdio: "inherit",
});
for (const folder of ["components", "ssh", "survey"]) {
  fs.cpSync(folder, `dist/${folder}`, { recursive: true, filter: (file) => !file.endsWith(".ts") });
}
