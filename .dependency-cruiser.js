/** Imports run one way: a folder may import only from those after it here. */
const layers = ["cli", "lab", "components", "plan", "survey", "ssh", "config"];

const error = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    error("no-circle", {}, { circular: true }),
    ...layers
      .slice(1)
      .map((layer, index) =>
        error("no-way-back", { path: `^${layer}/` }, { path: `^(${layers.slice(0, index + 1).join("|")})/` }),
      ),
    error("plan-reads-no-file", { path: "^plan/" }, { path: "^(node:)?(fs|child_process)|^config/text/files" }),
  ],
  options: {
    // An import of types counts too.
    tsPreCompilationDeps: true,
    doNotFollow: "node_modules",
    // The second only teaches Node to load TypeScript.
    exclude: ["^cli/templates", "^cli/typescript\\.js$"],
  },
};
