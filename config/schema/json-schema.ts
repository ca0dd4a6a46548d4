/** The native format as a JSON Schema, for editors and for the settings reference. */
import { z } from "zod";
import { schema } from "./index";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Descriptions are Markdown, with links from docs/. */
export function jsonSchema(): JsonSchema {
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
