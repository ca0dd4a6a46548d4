import { MusterError } from "./errors";
import { readLayer } from "./formats";
import type { Layer } from "./layer";
import type { Spec } from "./spec";
import { validate } from "./validate";

/** Site defaults, then the file that the layer names as its `inventory`, then the layer itself. */
export function loadSpec(top: Layer): Spec {
  const { inventory, ...settings } = top.settings;
  if (inventory !== undefined && typeof inventory !== "string") {
    throw new MusterError(`${top.source}: inventory: must be the path of one file.`);
  }
  const defaults = process.env.MUSTER_DEFAULTS;
  return validate([
    ...(defaults ? [readLayer(defaults, "MUSTER_DEFAULTS")] : []),
    ...(inventory === undefined ? [] : [readLayer(inventory, `${top.source}: inventory`)]),
    { ...top, settings },
  ]);
}

/** Reads a host list of any format, or a Pulumi.STACK.yaml. */
export function readHostList(file: string): Spec {
  return loadSpec(readLayer(file, "host list"));
}
