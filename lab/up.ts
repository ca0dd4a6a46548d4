import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf, MusterError } from "../config/errors";
import { readHostList } from "../config/load";
import { nodesOf } from "../config/spec";
import { ensureFoundation, requireLabCanRun } from "./foundation";
import { checkLimits } from "./hosts/limits";
import { powerOn, stopForwards } from "./hosts/power";
import { pluginLayer, shareImages } from "./hosts/slim";
import { layOut, type Machine } from "./layout";
import { requirePrograms } from "./prerequisites";
import { say } from "./processes";
import { allHosts, type LabHost, saveHost } from "./records";
import { ensureMirror } from "./services/mirror";
import { ensureRegistry } from "./services/registry";
import { blankDisk, builtStock, guestStock, upstreamStock } from "./services/stock";
import { isUpstreamLab, keepToUpstream } from "./services/upstream";

const BOOTS_AT_ONCE = 8;

export interface UpOptions {
  readonly blank?: boolean;
  readonly slim?: boolean;
  /** The names of the hosts that get a kernel of their own. */
  readonly vm?: readonly string[];
  /** Take upstream's releases and images. The lab keeps this choice until `down`. */
  readonly upstream?: boolean;
}

/** Whether this `up` takes upstream's releases. One lab cannot serve both them and its own builds, which share names. */
export function takesUpstream({ slim, upstream = false }: UpOptions): boolean {
  if (upstream && !isUpstreamLab() && allHosts().length > 0) {
    throw new MusterError(
      "--upstream: this lab's hosts have its own builds. Run `muster lab down` first, or name another lab in MUSTER_LAB.",
    );
  }
  const takes = upstream || isUpstreamLab();
  if (takes && slim) {
    throw new MusterError("--slim needs the lab's own builds. Use it in a lab that was not started with --upstream.");
  }
  return takes;
}

/** The names of the listed hosts that are, or become, virtual machines. */
export function virtualOnes(
  listed: readonly Machine[],
  existing: readonly LabHost[],
  { vm = [], blank }: UpOptions,
): string[] {
  const problems = vm.flatMap((name) => {
    if (!listed.some((each) => each.name === name)) {
      return `--vm ${name}: the list has no such host. If that is the list's file, name it before --vm.`;
    }
    const sharesKernel = existing.some((each) => each.name === name && !each.vm);
    return sharesKernel
      ? `--vm ${name}: the lab has it without a kernel. Use another name, or \`muster lab down\`.`
      : [];
  });
  if (blank && vm.length > 0) problems.push("--vm: a virtual machine has no blank disk. Leave out --blank.");
  if (problems.length > 0) throw new MusterError(problems);
  return [...new Set([...vm, ...existing.filter((each) => each.vm).map(({ name }) => name)])];
}

/** Boots a host for each one in a list that has none yet. */
export async function up(file: string, options: UpOptions = {}): Promise<void> {
  requireLabCanRun();
  const { blank = false, slim = false } = options;
  const upstream = takesUpstream(options);
  const spec = readHostList(file);
  const existing = allHosts();
  const machines = layOut(spec, existing);
  const virtual = virtualOnes(machines, existing, options);
  checkLimits(new Set([...existing, ...machines].map(({ name }) => name)).size, { vms: virtual.length });

  await requirePrograms(["ip", "ssh-keygen", "socat", "skopeo", "docker-registry"]);
  const stock = await (upstream ? upstreamStock(spec) : builtStock(spec));
  const guests = virtual.length > 0 ? await guestStock(stock) : undefined;
  await ensureFoundation();
  if (stock.upstream) keepToUpstream(stock.upstream);

  const slimLayers = slim ? [pluginLayer(stock.version)] : [];
  const hosts: LabHost[] = [];
  for (const machine of machines) {
    const old = existing.find(({ name }) => name === machine.name);
    if (old && !isDeepStrictEqual(old.forwards, machine.forwards)) await stopForwards(old.forwards);
    const givesWay = spec.hosts.some(({ name, roles }) => name === machine.name && roles.join() === "worker");
    const isNode = nodesOf(spec).some(({ name }) => name === machine.name);
    const layers = [...(givesWay ? slimLayers : []), ...(blank ? blankDisk() : stock.disks[isNode ? "node" : "other"])];
    const vm = guests && virtual.includes(machine.name) && { vm: true, layers: guests.disk, slim: false };
    hosts.push({ layers, slim: slim && givesWay, ...vm, ...old, ...machine, givesWay });
  }
  hosts.forEach(saveHost);

  const limit = pLimit(BOOTS_AT_ONCE);
  const start = async (host: LabHost): Promise<void> => {
    if (!host.switchedOff) await powerOn(host);
    say(`${host.name} (${host.address}) is ${host.switchedOff ? "off" : "up"}`);
  };
  const results = await Promise.allSettled([
    ensureMirror([...stock.downloads, ...(guests?.downloads ?? [])]),
    ensureRegistry(stock.images),
    ...hosts.map((host) => limit(start, host)),
  ]);
  const problems = results.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : []));
  if (problems.length > 0) throw new MusterError(problems);
  const fresh = hosts.filter((host) => host.slim && !existing.some(({ name }) => name === host.name));
  await shareImages(fresh, stock.version);
}
