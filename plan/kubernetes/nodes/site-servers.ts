import type { Spec } from "../../../config/spec";

/** The listed mirrors and registries, as HOST:PORT. A host reaches these without its proxy if it can. */
export function siteServers({ bundle, downloads, images, registries }: Spec): string[] {
  const names = [...Object.keys(registries), images.registry, images.kubernetes].flatMap((name) =>
    name ? name.split("/", 1) : [],
  );
  const urls = [
    ...(downloads.mirror && !bundle ? [downloads.mirror] : []),
    ...Object.values(registries).flatMap(({ mirrors }) => mirrors),
    ...names.map((name) => `${registries[name]?.plainHttp ? "http" : "https"}://${name}`),
  ];
  return [...new Set(urls.filter((url) => URL.canParse(url)).map(serverOf))];
}

export function serverOf(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "http:" ? 80 : 443)}`;
}
