import fs from "node:fs";
import { MusterError } from "../config/errors";
import type { Machine } from "./layout";
import { stateDir } from "./settings";

export interface LabHost extends Machine {
  /** The read-only folders that its disk starts from, topmost first. */
  readonly layers: readonly string[];
  /** Gets less CPU time, because sixty workers with equal shares would starve the control plane's etcd. */
  readonly givesWay?: boolean;
  /** A worker with one processor, on which Go's runtime does not spin in wait for another. */
  readonly slim?: boolean;
  /** Whether it has a kernel of its own. */
  readonly vm?: boolean;
  /** Added to that kernel's command line. */
  readonly kernelArgs?: string;
  /** Set by `off`, so that `up` leaves it off. */
  readonly switchedOff?: boolean;
}

export function hostDir(name: string, ...inside: string[]): string {
  return stateDir("hosts", name, ...inside);
}

export function saveHost(host: LabHost): void {
  fs.mkdirSync(hostDir(host.name), { recursive: true });
  fs.writeFileSync(hostDir(host.name, "host.new"), JSON.stringify(host));
  fs.renameSync(hostDir(host.name, "host.new"), hostDir(host.name, "host.json"));
}

export function allHosts(): LabHost[] {
  const names = fs.existsSync(stateDir("hosts")) ? fs.readdirSync(stateDir("hosts")) : [];
  return names
    .map((name) => hostDir(name, "host.json"))
    .filter((file) => fs.existsSync(file))
    .map((file) => JSON.parse(fs.readFileSync(file, "utf8")) as LabHost);
}

export function hostNamed(name: string): LabHost {
  const hosts = allHosts();
  const host = hosts.find((each) => each.name === name);
  if (host) return host;
  const known = hosts.map((each) => each.name).join(", ") || "none";
  throw new MusterError(`${name}: the lab has no such host (it has ${known}). List it and run \`muster lab up\`.`);
}
