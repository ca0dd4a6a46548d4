import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf, MusterError } from "../config/errors";
import { readHostList } from "../config/load";
import { nodesOf } from "../config/spec";
import { DEFAULT_VERSION } from "../config/versions";
import { kubernetes } from "./build/programs";
import { build, outputOf } from "./build/step";
import { debian, downloads, stepsFor } from "./build/steps";
import { ensureFoundation, requireLabCanRun } from "./foundation";
import { imagesFor } from "./images";
import { layOut } from "./layout";
import { checkLimits } from "./limits";
import { ensureMirror } from "./mirror";
import { powerOn, stopForwards } from "./power";
import { requirePrograms } from "./prerequisites";
import { say } from "./processes";
import { allHosts, type LabHost, saveHost } from "./records";
import { ensureRegistry } from "./registry";
import { pluginLayer, shareImages } from "./slim";
import { obtainSwarmImages } from "./swarm";
import { toolSteps } from "./tools";

const BOOTS_AT_ONCE = 8;

/** Builds what a version needs. Resolves to the default version if that one cannot be had. */
async function obtain(version: string): Promise<string> {
  // The tools too, so that no large build ever runs beside the hosts.
  await build([...stepsFor(DEFAULT_VERSION), ...toolSteps()]);
  try {
    await build([kubernetes(version)]);
  } catch (error) {
    say(`warning: Kubernetes ${version} could not be fetched or built, so the mirror and registry lack it.`);
    say(messageOf(error));
    return DEFAULT_VERSION;
  }
  await build(stepsFor(version));
  return version;
}

/** A node gets a containerd that suits its version. Any other host keeps Debian's, which suits its Docker. */
function layersFor(version: string, blank: boolean, isNode: boolean): string[] {
  if (blank) return [path.join(outputOf(debian), "blank")];
  const own = ["staged", ...(isNode ? ["runtime"] : [])].map((name) => path.join(outputOf(downloads(version)), name));
  return [...own, path.join(outputOf(debian), "preloaded")];
}

/** Boots a host for each one in a list that has none yet. */
export async function up(file: string, { blank = false, slim = false } = {}): Promise<void> {
  requireLabCanRun();
  const spec = readHostList(file);
  const existing = allHosts();
  const machines = layOut(spec, existing);
  checkLimits(new Set([...existing, ...machines].map(({ name }) => name)).size);

  await requirePrograms(["ip", "ssh-keygen", "socat", "skopeo", "docker-registry"]);
  const version = await obtain(spec.kubernetes?.version ?? DEFAULT_VERSION);
  const versions = [...new Set([DEFAULT_VERSION, version])];
  const images = [...versions.flatMap(imagesFor), ...(await obtainSwarmImages(spec))];
  await ensureFoundation();

  const slimLayers = slim ? [pluginLayer(version)] : [];
  const hosts: LabHost[] = [];
  for (const machine of machines) {
    const old = existing.find(({ name }) => name === machine.name);
    if (old && !isDeepStrictEqual(old.forwards, machine.forwards)) await stopForwards(old.forwards);
    const givesWay = spec.hosts.some(({ name, roles }) => name === machine.name && roles.join() === "worker");
    const isNode = nodesOf(spec).some(({ name }) => name === machine.name);
    const layers = [...(givesWay ? slimLayers : []), ...layersFor(version, blank, isNode)];
    hosts.push({ layers, slim: slim && givesWay, ...old, ...machine, givesWay });
  }
  hosts.forEach(saveHost);

  const inTurn = pLimit(BOOTS_AT_ONCE);
  const start = async (host: LabHost): Promise<void> => {
    if (!host.switchedOff) await powerOn(host);
    say(`${host.name} (${host.address}) is ${host.switchedOff ? "off" : "up"}`);
  };
  const results = await Promise.allSettled([
    ensureMirror(versions),
    ensureRegistry(images),
    ...hosts.map((host) => inTurn(start, host)),
  ]);
  const problems = results.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : []));
  if (problems.length > 0) throw new MusterError(problems);
  const fresh = hosts.filter((host) => host.slim && !existing.some(({ name }) => name === host.name));
  await shareImages(fresh, version);
}
