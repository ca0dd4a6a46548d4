import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

/** Imports run one way: a folder may import only from those after it here. */
const layers = ["cli", "lab", "components", "plan", "survey", "ssh", "config"];

export default ts.config(
  { ignores: ["dist/"] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.mocha } },
  ...layers.slice(1).map((layer, index) => ({
    files: [`${layer}/**/*.ts`],
    rules: {
      "no-restricted-imports": ["error", { patterns: layers.slice(0, index + 1).map((above) => `../${above}/*`) }],
    },
  })),
);
