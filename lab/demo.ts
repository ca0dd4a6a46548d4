// The demo, once start-demo.js has installed the packages. Each step is a command that the user could type.
import { MusterError } from "../config/errors";
import { readHostList } from "../config/load";
import { pendingSteps, roughly } from "./build/step";
import { exec } from "./exec";
import type { Argv } from "./processes";
import { stepsOfLab } from "./services/stock";
import { toolSteps } from "./tools";
import { takesUpstream, up } from "./up";

const LIST = "Pulumi.dev.yaml";
const MUSTER = "npx muster";
const SAVE_KUBECONFIG =
  "umask 077 && mkdir -p ~/.kube && pulumi stack output --show-secrets kubeconfig >~/.kube/config";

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

function announce(upstream: boolean): void {
  if (upstream) console.log("Kubernetes, containerd, etcd, flannel and CoreDNS are upstream's own: none is compiled.");
  const tools = pendingSteps(toolSteps()).filter(({ compiles }) => compiles);
  if (tools.length > 0) {
    const names = tools.map(({ name }) => name).join(" and ");
    console.log(`The lab uses Pulumi's programs if they are installed. It found no ${names}, and compiles its own.`);
  }
  const builds = pendingSteps(stepsOfLab(readHostList(LIST), upstream));
  const seconds = builds.reduce((sum, step) => sum + step.seconds, 0);
  console.log(builds.length > 0 ? `Still to build: ${roughly(seconds)}.` : "The lab is built already.");
}

async function steps(asked: boolean): Promise<void> {
  const upstream = takesUpstream({ upstream: asked });
  announce(upstream);
  console.log(`\n$ ${MUSTER} lab up${upstream ? " --upstream" : ""}`);
  await up(LIST, { upstream });
  await inLab(["pulumi", "stack", "select", "--create", "dev"]);
  await inLab(["pulumi", "up", "--yes", "--skip-preview"]);
  await inLab(["sh", "-c", SAVE_KUBECONFIG], `sh -c '${SAVE_KUBECONFIG}'`);
  await inLab(["kubectl", "get", "nodes", "-o", "wide"]);
  await inLab(["kubectl", "get", "daemonsets", "--all-namespaces"]);
  console.log(NEXT);
}

export function demo(upstream: boolean): Promise<void> {
  return steps(upstream).catch((error: unknown) => {
    if (!(error instanceof MusterError)) throw error;
    console.error(`demo: ${error.message}`);
    process.exitCode = 1;
  });
}
