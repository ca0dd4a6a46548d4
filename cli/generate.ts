/** `npm run generate`: rewrites the files that are derived from the schema. A test fails while one is stale. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { editorSchema, settingsReference } from "../config/schema/reference";

const MARKER =
  "<!-- The rest is written by `npm run generate`, from config/schema/index.ts and config/schema/swarm.ts. -->";

/** What each file should hold, by its path. */
export function generated(): Record<string, string> {
  const page = join(__dirname, "../docs/settings.md");
  const [introduction] = readFileSync(page, "utf8").split(MARKER);
  return {
    [join(__dirname, "../schema.json")]: editorSchema(),
    [page]: `${introduction}${MARKER}\n\n${settingsReference()}`,
  };
}

if (require.main === module) for (const [file, text] of Object.entries(generated())) writeFileSync(file, text);
