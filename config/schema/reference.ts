/** Describes the schema: as schema.json for editors, and as the tables of docs/settings.md. */
import { z } from "zod";
import { schema } from "./index";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Descriptions are Markdown, with links from docs/. */
function jsonSchema(): JsonSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    override: ({ zodSchema, jsonSchema: node }) => {
      const { def } = zodSchema._zod;
      // zod drops the default of a field that is transformed.
      if (def.type === "default") node.default = def.defaultValue;
      if (def.type === "prefault") delete node.default;
    },
  });
}

/** For editors: no key is required, as another layer may set it; text may be unquoted; descriptions have no links. */
export function editorSchema(): string {
  const loosen = (key: string, value: unknown): unknown => {
    if (key === "required" || key === "propertyNames") return undefined;
    if (key === "description" && typeof value === "string") return value.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1");
    return key === "type" && value === "string" ? ["string", "number", "boolean"] : value;
  };
  return `${JSON.stringify({ title: "Muster host list", ...jsonSchema() }, loosen, 2)}\n`;
}

const asSchema = (value: unknown): JsonSchema => (typeof value === "object" && value ? (value as JsonSchema) : {});

function kindOf(node: JsonSchema): string {
  if (node.title) return node.title;
  if (node.enum) return node.enum.map((word) => `\`${String(word)}\``).join(", ");
  if (node.type === "integer") return `${node.minimum} to ${node.maximum}`;
  if (node.type === "array") return `list: ${kindOf(asSchema(node.items))}`;
  if (node.type === "object") return asSchema(node.additionalProperties).type === "string" ? "map of text" : "map";
  return node.type === "boolean" ? "boolean" : "text";
}

/** The keys of a map, or of each of its named entries. */
function keysOf(node: JsonSchema): { suffix: string; inner: JsonSchema } | undefined {
  if (node.title) return undefined;
  if (node.properties) return { suffix: "", inner: node };
  const entry = asSchema(node.additionalProperties);
  return entry.properties && { suffix: ".NAME", inner: entry };
}

function rows({ properties = {}, required = [] }: JsonSchema, prefix = ""): string[] {
  return Object.entries(properties).flatMap(([key, value]) => {
    const node = asSchema(value);
    const nested = keysOf(node);
    if (nested) return rows(nested.inner, `${prefix}${key}${nested.suffix}.`);
    const given = typeof node.default === "string" ? node.default : JSON.stringify(node.default);
    const preset = given ? `\`${given}\`` : required.includes(key) ? "required" : "";
    return `| \`${prefix}${key}\` | ${kindOf(node)} | ${preset} | ${node.description ?? ""} |`;
  });
}

function section(heading: string, words: string | undefined, node: JsonSchema): string {
  const table = ["| Key | Type | Default | Meaning |", "| --- | --- | --- | --- |", ...rows(node)];
  return [`## ${heading}`, ...(words ? [words] : []), table.join("\n")].join("\n\n");
}

/** A top-level key with a description and keys of its own gets a section. */
export function settingsReference(): string {
  const sections: string[] = [];
  const rest: Record<string, JsonSchema> = {};
  for (const [key, value] of Object.entries(jsonSchema().properties ?? {})) {
    const node = asSchema(value);
    const nested = node.description && keysOf(node);
    if (nested) sections.push(section(`\`${key}${nested.suffix}\``, node.description, nested.inner));
    else rest[key] = node;
  }
  return `${[...sections, section("The rest", undefined, { properties: rest })].join("\n\n")}\n`;
}
