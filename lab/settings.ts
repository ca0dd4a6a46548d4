import path from "node:path";
import { MusterError } from "../config/errors";

/** The first three octets of the lab's /24, a range that RFC 5737 keeps for documentation. */
export const SUBNET = "198.51.100";
/** The lab's own address, where the mirror and the registry listen. */
export const GATEWAY = `${SUBNET}.1`;
export const MIRROR_PORT = 8080;
export const MIRROR_URL = `http://${GATEWAY}:${MIRROR_PORT}`;
export const REGISTRY = "registry.lab";
/** It guards only the secrets of throw-away hosts. Pulumi.dev.yaml holds the salt that matches it. */
export const PASSPHRASE = "muster-lab";

export const ARCH = process.arch === "arm64" ? "arm64" : "amd64";
/** The folder of package.json. An installed package runs this file from dist/. */
export const CHECKOUT = path.resolve(__dirname, __filename.endsWith(".ts") ? ".." : "../..");

export function labName(): string {
  const name = process.env.MUSTER_LAB || "muster";
  if (!/^[a-z0-9][a-z0-9-]{0,39}$/.test(name)) {
    throw new MusterError(`MUSTER_LAB: "${name}" cannot name a lab. Use up to 40 small letters, digits and hyphens.`);
  }
  return name;
}

/** The name of the lab's network namespace and of its cgroup. */
export function kernelName(): string {
  return `muster-lab-${labName()}`;
}

/** What is built once, and shared by all labs. */
export function cacheDir(): string {
  return path.resolve(process.env.MUSTER_LAB_CACHE || "/var/cache/muster-lab");
}

/** What belongs to this lab, and goes with `down`. */
export function stateDir(...inside: string[]): string {
  return path.join("/var/lib/muster-lab", labName(), ...inside);
}

/** One line for each request: `CLIENT METHOD PATH STATUS`. */
export function mirrorLog(): string {
  return stateDir("mirror.log");
}

/** If it exists, it has the bytes a second that the mirror gives each connection. */
export function mirrorRate(): string {
  return stateDir("mirror-rate");
}

/** The private key that every host accepts. */
export function keyPath(): string {
  return stateDir("home", ".ssh", "id_rsa");
}
