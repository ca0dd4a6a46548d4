import * as pulumi from "@pulumi/pulumi";
import { stackSettings } from "../config/stack";
import type { ClusterArgs } from "./cluster";

/** The selected stack's `muster:` keys. `Cluster` validates them, and keeps the secrets among them secret. */
export function stackConfig(): ClusterArgs {
  return stackSettings(pulumi.runtime.allConfig());
}
