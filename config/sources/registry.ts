/** Gets a chart's archive from an OCI registry, with the logins, CAs and mirrors of `registries`. */
import { MusterError } from "../errors";
import type { Spec } from "../spec";
import { listOf, type Tree, treeOf } from "../text/tree";
import { type Access, curl, downloadText, downloadTo } from "./curl";

const ARCHIVE = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const MANIFEST = "Accept: application/vnd.oci.image.manifest.v1+json";

/** The mirrors of a registry, in the order in which containerd tries them. `prefix` goes before a repository's path. */
export function mirrorsOf({ registries }: Spec, registry: string): { host: string; prefix: string; plain: boolean }[] {
  return (registries[registry]?.mirrors ?? []).map((url) => {
    const { host, pathname, protocol } = new URL(url);
    return { host, prefix: pathname.replace(/^\/v2(?=\/|$)|\/+$/g, ""), plain: protocol === "http:" };
  });
}

export async function fromRegistry(file: string, spec: Spec, reference: string, version: string): Promise<void> {
  const [, registry = "", path = ""] = /^oci:\/\/([^/]+)(.*)$/.exec(reference) ?? [];
  const from = (host: string, prefix = "", plain = spec.registries[host]?.plainHttp): Promise<void> => {
    const server = `${plain ? "http" : "https"}://${host === "docker.io" ? "registry-1.docker.io" : host}`;
    const remedy = "Correct the chart's name or version, or that registry's entry under registries";
    // A tag cannot hold a plus.
    return pull(file, `${server}/v2${prefix}${path}`, version.replace("+", "_"), { ...spec.registries[host], remedy });
  };
  for (const { host, prefix, plain } of mirrorsOf(spec, registry)) {
    if (
      await from(host, prefix, plain).then(
        () => true,
        () => false,
      )
    )
      return;
  }
  await from(registry);
}

async function pull(file: string, repository: string, tag: string, given: Access): Promise<void> {
  const url = `${repository}/manifests/${tag}`;
  const access = await signIn(url, given);
  const { layers } = await downloadJson(url, { ...access, headers: [...(access.headers ?? []), MANIFEST] });
  const { digest } =
    listOf(layers)
      .map(treeOf)
      .find(({ mediaType }) => mediaType === ARCHIVE) ?? {};
  const [, sha256] = /^sha256:([0-9a-f]{64})$/.exec(String(digest)) ?? [];
  if (!sha256) throw new MusterError(`${url} is not a Helm chart. Correct the chart's name.`);
  await downloadTo(file, `${repository}/blobs/sha256:${sha256}`, access, sha256);
}

/** Most registries want a token, even of those who have no login. */
async function signIn(url: string, access: Access): Promise<Access> {
  const anonymous = { ...access, username: undefined };
  const [challenge = ""] = /^www-authenticate: *bearer .*/im.exec(await curl(url, anonymous, ["--head"])) ?? [];
  const pairs = [...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value] as const);
  const { realm, service = "", scope = "" } = Object.fromEntries(pairs);
  if (!realm) return access;
  const answer = await downloadJson(`${realm}?${new URLSearchParams({ service, scope }).toString()}`, access);
  return { ...anonymous, headers: [`Authorization: Bearer ${String(answer.token ?? answer.access_token)}`] };
}

async function downloadJson(url: string, access: Access): Promise<Tree> {
  const text = await downloadText(url, access);
  try {
    return treeOf(JSON.parse(text));
  } catch {
    throw new MusterError(`${url} does not answer as a registry does. ${access.remedy}.`);
  }
}
