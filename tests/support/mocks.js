// Runs a Pulumi program under mocks, and gives the resources that it declares.
const { gunzipSync } = require("node:zlib");
const pulumi = require("@pulumi/pulumi");

const CLUSTER_ID = "11111111-2222-3333-4444-555555555555";

/** Strips the wrappers in which the SDK passes secrets. */
function revealed(value) {
  return JSON.parse(JSON.stringify(value, (_, each) => pulumi.runtime.unwrapRpcSecret(each)));
}

/** A step's script, as its host sees it. */
function unpacked(inputs) {
  const [, packed] = /^PACKED='(.*)'$/m.exec(inputs.stdin) ?? [];
  return packed ? { ...inputs, stdin: gunzipSync(Buffer.from(packed, "base64")).toString() } : inputs;
}

/**
 * `program` returns an Output that is known once all is declared. `stdout(name)` is what a mocked command prints.
 * Gives {result, resources, messages}; each resource has type, name, inputs, secrets (keys), plainText, dependsOn (names) and its options.
 */
async function underMocks(program, { stdout = () => "", preview = false } = {}) {
  const resources = [];
  const newResource = async ({ type, name, inputs }) => {
    const stashed = name.endsWith("-id") ? CLUSTER_ID : inputs.input;
    const outputs = type === "pulumi:index:Stash" ? { output: stashed } : { stdout: await stdout(name) };
    // Only a script on a host reports facts.
    if (type === "command:local:Command" && outputs.stdout?.includes("muster-fact")) outputs.stdout = "";
    return { id: name, state: { ...inputs, ...outputs } };
  };
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "muster", "test", preview);

  // Mocks are not shown a resource's options, so those are read from the request.
  const monitor = pulumi.runtime.getMonitor();
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request, callback) => {
    const inputs = request.getObject().toJavaScript();
    resources.push({
      type: request.getType(),
      name: request.getName(),
      inputs: unpacked(revealed(inputs)),
      secrets: Object.keys(inputs).filter((key) => pulumi.runtime.isRpcSecret(inputs[key])),
      plainText: JSON.stringify(inputs, (_, each) => (pulumi.runtime.isRpcSecret(each) ? "[secret]" : each)),
      dependsOn: request.getDependenciesList().map((urn) => urn.split("::").at(-1)),
      ignoreChanges: request.getIgnorechangesList(),
      replaceOnChanges: request.getReplaceonchangesList(),
      retainOnDelete: request.getRetainondelete(),
      secretOutputs: request.getAdditionalsecretoutputsList(),
      aliases: request.getAliasesList().map((alias) => `${alias.getSpec()?.getType()} ${alias.getSpec()?.getName()}`),
    });
    return register(request, callback);
  };
  // Without an engine, the SDK prints the program's messages.
  const { log, warn } = console;
  const messages = [];
  console.log = console.warn = (message) => messages.push(message);
  try {
    return { result: await program().promise(), resources, messages };
  } finally {
    Object.assign(console, { log, warn });
  }
}

module.exports = { CLUSTER_ID, underMocks };
