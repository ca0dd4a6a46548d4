/** The listed charts and the add-ons, in one form. */
import { addonsOf, pinnedVersion } from "./addons";
import { MusterError } from "./errors";
import type { KubernetesObject } from "./objects";
import { located } from "./releases/downloads";
import { movedImage } from "./releases/images";
import { minorOf } from "./releases/versions";
import type { ChartSettings } from "./schema/applications";
import type { Spec } from "./spec";
import { listOf, type Tree, valueAt } from "./text/tree";

type Origin = "registry" | "url" | "repository" | "local";

export function originOf({ chart, repository }: Pick<ChartSettings, "chart" | "repository">): Origin {
  if (chart.startsWith("oci://")) return "registry";
  return /^https?:\/\//.test(chart) ? "url" : repository === undefined ? "local" : "repository";
}

export interface Chart extends ChartSettings {
  /** Such as kubernetes.charts.shop. `after` holds these too. */
  readonly setting: string;
  readonly release: string;
  /** Only of an add-on. */
  readonly addon?: {
    /** Its source with no mirror, by which a bundle names it. */
    readonly upstream: string;
    readonly values: Tree;
    readonly isPrivileged?: boolean;
    readonly imagesInValues?: readonly string[];
    readonly objects?: readonly KubernetesObject[];
  };
}

function addonCharts(spec: Spec): Chart[] {
  return addonsOf(spec).map(({ name, settings, ...addon }) => {
    const { release, namespace, isPrivileged, imagesInValues, versions } = addon;
    const setting = `kubernetes.addons.${name}`;
    const version = settings.version?.replace(/^v/, "") ?? pinnedVersion(addon, minorOf(spec.kubernetes.version));
    if (version === undefined) {
      throw new MusterError(
        `${setting}: Muster has a version of it from Kubernetes 1.${versions.at(-1)?.[0]} on. Upgrade first, or set its version.`,
      );
    }
    const upstream = addon.source(version);
    const [, inRegistry] = upstream.split("oci://");
    const chart = inRegistry
      ? `oci://${movedImage(inRegistry, spec.images.registry)}`
      : located(upstream, spec.downloads.mirror);
    const own = {
      upstream,
      values: addon.values(spec),
      isPrivileged,
      imagesInValues,
      objects: addon.objects?.(settings),
    };
    return {
      ...settings,
      setting,
      release,
      namespace,
      chart,
      version,
      after: [],
      apiVersions: [],
      moveImages: true,
      addon: own,
    };
  });
}

/** The names in its `after`, in theirs, and so on. `charts` need not be valid. */
export function chartsBefore(name: string, charts: Tree): string[] {
  const named = (each: string): string[] => listOf(valueAt(charts, [each, "after"])).map(String);
  // A set's loop also visits what is added on the way.
  const earlier = new Set(named(name));
  for (const each of earlier) for (const other of named(each)) earlier.add(other);
  return [...earlier];
}

/** Each comes after those that its `after` names. */
export function chartsOf(spec: Spec): Chart[] {
  const { charts } = spec.kubernetes;
  const settingOf = (name: string): string => `kubernetes.${Object.hasOwn(charts, name) ? "charts" : "addons"}.${name}`;
  const listed = Object.entries(charts).map(([release, chart]): Chart => {
    return { ...chart, setting: settingOf(release), release, after: chartsBefore(release, charts).map(settingOf) };
  });
  listed.sort((a, b) => a.after.length - b.after.length || (a.release < b.release ? -1 : 1));
  return [...addonCharts(spec), ...listed];
}
