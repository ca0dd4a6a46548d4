import type { KubernetesObject } from "../objects";
import type { AddonSettings } from "../schema/applications";
import type { Spec } from "../spec";
import type { Tree } from "../text/tree";

/** A chart of upstream's, with the values that suit a cluster of Muster's. */
export interface Addon {
  readonly release: string;
  readonly namespace: string;
  /** Whether its pods break the baseline of Pod Security. */
  readonly isPrivileged?: boolean;
  /** Pairs of a minor version of Kubernetes and the chart's version from there on, the newest first. */
  readonly versions: readonly (readonly [number, string])[];
  /** Upstream's archive as HOST/PATH, or its oci:// reference. */
  readonly source: (version: string) => string;
  /** The operator's own are merged into them. */
  readonly values: (spec: Spec) => Tree;
  /** Those that it starts itself, and so no pod template names. Each is a path to a map of `repository` and `tag`. */
  readonly imagesInValues?: readonly string[];
  /** What Muster lists beside the chart's own. */
  readonly objects?: (settings: AddonSettings) => KubernetesObject[];
  /** What a firewall must let in, as port=PORTS/PROTOCOL. */
  readonly firewall?: readonly string[];
}
