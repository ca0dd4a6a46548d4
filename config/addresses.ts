import { isIP, isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import { isDnsName } from "./schema/names";

export function isHostAddress(text: string): boolean {
  // A mistyped address such as 10.0.0.300 would otherwise pass as a name.
  return isIP(text) !== 0 || (isDnsName(text.toLowerCase().replaceAll("_", "-")) && !/^[\d.]+$/.test(text));
}

export function isRange(text: string): boolean {
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(text);
}

export function prefixOf(range: string): number {
  return ipaddr.IPv4.parseCIDR(range)[1];
}

/** The range with its host bits cleared, which flannel requires. */
export function normalRange(range: string): string {
  return `${ipaddr.IPv4.networkAddressFromCIDR(range).toString()}/${prefixOf(range)}`;
}

/** Either side may be a range or a single IPv4 address. */
export function overlap(a: string, b: string): boolean {
  const parse = (text: string): [ipaddr.IPv4, number] => ipaddr.IPv4.parseCIDR(isIPv4(text) ? `${text}/32` : text);
  const [[first, firstBits], [second, secondBits]] = [parse(a), parse(b)];
  return first.match(second, Math.min(firstBits, secondBits));
}

/** The first and the last address of ADDRESS, RANGE or FIRST-LAST, as numbers. Undefined for any other text. */
export function spanOf(text: string): [number, number] | undefined {
  const { networkAddressFromCIDR: first, broadcastAddressFromCIDR: last } = ipaddr.IPv4;
  const ends = isRange(text) ? [first, last].map((end) => end.call(ipaddr.IPv4, text).toString()) : text.split(/ *- */);
  if (ends.length > 2 || !ends.every((end) => isIPv4(end))) return undefined;
  const [from = 0, to = from] = ends.map((end) => Buffer.from(ipaddr.IPv4.parse(end).octets).readUInt32BE());
  return from <= to ? [from, to] : undefined;
}

export function isLoopback(address: string): boolean {
  return address === "localhost" || (isIP(address) !== 0 && ipaddr.parse(address).range() === "loopback");
}

/** Splits HOST or HOST:PORT. An IPv6 address is written in brackets. */
export function splitPort(text: string): { host: string; port?: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(text) ?? [];
  return { host: bracketed ?? plain ?? "", ...(port && { port: Number(port) }) };
}

export function joinPort(host: string, port: number): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}
