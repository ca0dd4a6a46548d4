/** Turns charts and Kustomize's folders into objects, as `helm template` and `kustomize build` do. */
import { isDeepStrictEqual } from "node:util";
import { asMusterError, MusterError } from "../errors";
import { type KubernetesObject, objectId, objectsIn } from "../objects";
import { minorOf } from "../releases/versions";
import { mayBeSecret } from "../secrets";
import { expandHome } from "../text/files";
import { firstFew } from "../text/terminal";
import { formatPath, leaves, type Tree, valueAt } from "../text/tree";
import type { Provider } from "./provider";

/** With no cluster to ask, Helm knows the built-in groups but no kinds. Charts ask for these, to pick an API's version. */
const KINDS: readonly (readonly [since: number, ...kinds: string[]])[] = [
  [18, "apps/v1/Deployment", "apps/v1/DaemonSet", "apps/v1/StatefulSet", "networking.k8s.io/v1/NetworkPolicy"],
  [18, "apiregistration.k8s.io/v1", "storage.k8s.io/v1/CSIDriver", "scheduling.k8s.io/v1/PriorityClass"],
  [19, "networking.k8s.io/v1/Ingress", "networking.k8s.io/v1/IngressClass"],
  [21, "policy/v1/PodDisruptionBudget", "batch/v1/CronJob", "discovery.k8s.io/v1/EndpointSlice"],
  [23, "autoscaling/v2/HorizontalPodAutoscaler"],
  [30, "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"],
];

export interface Release {
  /** Of a folder or an archive. */
  readonly path: string;
  readonly name: string;
  readonly namespace: string;
  readonly values: Tree;
  /** Of Kubernetes. */
  readonly version: string;
  readonly apiVersions?: readonly string[];
  /** Whether it may make up values, such as a CA, since it is applied only when its settings change. */
  readonly mayVary?: boolean;
}

/** The texts among these values that may be secret, the longest first. */
export function secretsOf(values: Tree): string[] {
  const texts = [...leaves(values)].flatMap(([, value]) => (typeof value === "string" && value ? [value] : []));
  return texts.filter(mayBeSecret).sort((a, b) => b.length - a.length);
}

/** It starts the provider only if there is something to render. */
export class Renderer {
  private provider?: Promise<Provider>;

  static async use<T>(work: (renderer: Renderer) => Promise<T>): Promise<T> {
    const renderer = new Renderer();
    try {
      return await work(renderer);
    } finally {
      await renderer.provider?.then((provider) => provider.stop(), asMusterError);
    }
  }

  kustomize(folder: string): Promise<KubernetesObject[]> {
    return this.render(
      "kubernetes:kustomize:directory",
      { directory: expandHome(folder) },
      "Correct it until `kubectl kustomize` builds it",
    );
  }

  /** Without the chart's tests. It refuses a chart that has hooks, or that differs from one rendering to the next. */
  async chart({
    path,
    name,
    namespace,
    values,
    version,
    apiVersions = [],
    mayVary,
  }: Release): Promise<KubernetesObject[]> {
    const kinds = KINDS.flatMap(([since, ...each]) => (minorOf(version) >= since ? each : []));
    const jsonOpts = JSON.stringify({
      path,
      namespace,
      values,
      release_name: name,
      kube_version: version,
      api_versions: [...kinds, ...apiVersions],
      // Or the provider would also drop a hook that is more than a test.
      include_test_hook_resources: true,
    });
    const once = async (): Promise<KubernetesObject[]> =>
      withoutTests(
        await this.render(
          "kubernetes:helm:template",
          { jsonOpts },
          "Correct its values, or the chart",
          secretsOf(values),
        ),
      );
    if (mayVary) return once();
    const [objects, again] = await Promise.all([once(), once()]);
    refuseRandom(objects, again);
    return objects;
  }

  private async render(
    token: string,
    args: Record<string, string>,
    remedy: string,
    secrets: readonly string[] = [],
  ): Promise<KubernetesObject[]> {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- so that a list with no chart does not load gRPC
    this.provider ??= (require("./provider") as typeof import("./provider")).startProvider();
    const documents = await (await this.provider).invoke(token, args).catch((error: unknown) => {
      const hidden = secrets.reduce(
        (text, secret) => text.replaceAll(secret, "[secret]"),
        asMusterError(error).message,
      );
      const cause = hidden.replace(/^((failed to|kustomize failed) [^:]*: )+/, "");
      throw new MusterError(`does not render: ${cause.replace(/\s+/g, " ").replace(/[. ]*$/, "")}. ${remedy}.`);
    });
    const problems: string[] = [];
    const objects = objectsIn("as rendered", documents, problems);
    if (problems.length > 0) throw new MusterError(problems);
    return objects;
  }
}

function withoutTests(objects: readonly KubernetesObject[]): KubernetesObject[] {
  const eventsOf = ({ metadata }: KubernetesObject): string[] | undefined =>
    metadata.annotations?.["helm.sh/hook"]?.split(",").map((event) => event.trim());
  const hooks = objects.filter((object) => eventsOf(object)?.some((event) => !event.startsWith("test")));
  if (hooks.length === 0) return objects.filter((object) => !eventsOf(object));
  const named = hooks.map((hook) => `${objectId(hook)} (${eventsOf(hook)?.join(", ")})`);
  throw new MusterError(
    `has hooks, which Muster does not run: ${firstFew(named)}. Turn them off in its values, or install it with helm.v3.Release and the cluster's provider.`,
  );
}

/** Helm keeps such a value by looking up the last one. Without that, each run would change a password under its users. */
function refuseRandom(objects: readonly KubernetesObject[], again: readonly KubernetesObject[]): void {
  const differing = objects.flatMap((object, index) => {
    const [path] =
      [...leaves(object)].find(([at, value]) => !isDeepStrictEqual(value, valueAt(again[index], at))) ?? [];
    return path ? [`${formatPath(path)} of ${objectId(object)}`] : [];
  });
  if (differing.length === 0) return;
  throw new MusterError(
    `makes up new values whenever it is rendered, so every run would change them: ${firstFew(differing)}. Set them in its values, a password as a secret of the stack.`,
  );
}
