// The demo, once cli/demo.js has installed the packages. Each step is a command that the user could type.
import { MusterError } from "../config/errors";
import { DEFAULT_VERSION } from "../config/versions";
import { pendingSteps, roughly } from "./build/step";
import { stepsFor } from "./build/steps";
import { exec } from "./exec";
import type { Argv } from "./processes";
import { toolSteps } from "./tools";
import { up } from "./up";

const MUSTER = "npx muster";
const SAVE_KUBECONFIG = "mkdir -p ~/.kube && pulumi stack output --show-secrets kubeconfig >~/.kube/config";

const NEXT = `
The cluster is up. To add a node, put this under muster:hosts in Pulumi.dev.yaml:

    worker3: { address: 127.0.0.1, ssh: { port: 2213 }, internalAddress: 198.51.100.13, roles: [worker] }

and run:

    ${MUSTER} lab up
    ${MUSTER} lab exec -- pulumi up
    ${MUSTER} lab exec -- kubectl get pods -o wide

Delete the line and run \`pulumi up\` again to drain and reset that node. To tear down:

    ${MUSTER} lab exec -- pulumi destroy
    ${MUSTER} lab down`;

async function inLab(argv: Argv, shown = argv.join(" ")): Promise<void> {
  console.log(`\n$ ${MUSTER} lab exec -- ${shown}`);
  if ((await exec(argv)) === 0) return;
  throw new MusterError(`\`${shown}\` failed. Rerun the demo to go on, or start again with \`${MUSTER} lab down\`.`);
}

async function demo(): Promise<void> {
  const builds = pendingSteps([...stepsFor(DEFAULT_VERSION), ...toolSteps()]);
  const seconds = builds.reduce((sum, step) => sum + step.seconds, 0);
  console.log(builds.length > 0 ? `Still to build: ${roughly(seconds)}.` : "The lab is built already.");

  console.log(`\n$ ${MUSTER} lab up`);
  await up("Pulumi.dev.yaml");
  await inLab(["pulumi", "stack", "select", "--create", "dev"]);
  await inLab(["pulumi", "up", "--yes", "--skip-preview"]);
  await inLab(["sh", "-c", SAVE_KUBECONFIG], `sh -c '${SAVE_KUBECONFIG}'`);
  await inLab(["kubectl", "get", "nodes", "-o", "wide"]);
  await inLab(["kubectl", "get", "daemonsets", "--all-namespaces"]);
  console.log(NEXT);
}

demo().catch((error: unknown) => {
  if (!(error instanceof MusterError)) throw error;
  console.error(`demo: ${error.message}`);
  process.exitCode = 1;
});
