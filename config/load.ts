import { MusterError } from "./errors";
import { readLayer } from "./formats";
import { type Layer, withNodeNames } from "./layer";
import { missingSecrets, standIns } from "./missing-secrets";
import { validate } from "./schema/validate";
import type { Spec } from "./spec";
import { at } from "./text/place";
import { merge } from "./text/tree";

export function siteDefaults(): Layer[] {
  const file = process.env.MUSTER_DEFAULTS;
  return file ? [readLayer(file, "MUSTER_DEFAULTS")] : [];
}

/** The file that the layer names as its `inventory`, then the layer itself. */
export function withInventory(top: Layer): Layer[] {
  const { inventory, ...settings } = top.settings;
  if (inventory === undefined) return [top];
  const place = { file: top.source, ...top.locate?.(["inventory"]), path: ["inventory"] };
  if (typeof inventory !== "string") throw new MusterError(at(place, "must be the path of one file."));
  return [readLayer(inventory, at(place, "")), { ...top, settings }];
}

/** Site defaults, then the layer's inventory, then the layer itself. It refuses what Muster cannot build. */
export function loadSpec(top: Layer): Spec {
  return validate([...siteDefaults(), ...withInventory(top)]);
}

/** Reads a host list of any format, or a Pulumi.STACK.yaml, for its hosts. What Muster cannot build is a warning. */
export function readHostList(file: string): Spec {
  return validate([...siteDefaults(), ...withInventory(readLayer(file, "host list"))], "warnings");
}

/** Like `readHostList`, with stand-ins for the secrets that only the stack has. Nothing may be built from it. */
export function readWithStandIns(file: string): Spec {
  const layers = [...siteDefaults(), ...withInventory(readLayer(file, "host list"))];
  const missing = missingSecrets(merge(...layers.map((layer) => withNodeNames(layer).settings)));
  return validate([standIns(missing), ...layers], "warnings");
}
