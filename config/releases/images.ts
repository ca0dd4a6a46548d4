import { leaves, type Path, treeOf, valueAt } from "../text/tree";

const NAME = /^([a-zA-Z0-9][\w.-]*(:\d+)?\/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$/;

export function isImageName(text: string): boolean {
  return NAME.test(text);
}

/** As a runtime stores it: with its registry, and with either a digest or a tag. */
export function fullName(image: string): string {
  const [tagged = "", digest] = image.split("@");
  const [, given, path = "", tag = "latest"] =
    /^(?:([^/]*[.:][^/]*|localhost)\/)?([^:]*)(?::(.*))?$/.exec(tagged) ?? [];
  const registry = given ?? "docker.io";
  const repository = `${registry}/${registry === "docker.io" && !path.includes("/") ? "library/" : ""}${path}`;
  return digest ? `${repository}@${digest}` : `${repository}:${tag}`;
}

/** With that registry in place of its own, unless it is there already. */
export function movedImage(image: string, registry: string | undefined): string {
  if (registry === undefined || fullName(image).startsWith(`${registry}/`)) return image;
  // With the tag and the digest as they were written.
  const [, repository = "", end = ""] = /^(.*?)((?::[^/]*)?(?:@.*)?)$/.exec(image) ?? [];
  return (
    fullName(repository)
      .replace(/^[^/]+/, registry)
      .replace(/:latest$/, "") + end
  );
}

const namesImage = (path: Path): boolean =>
  path.at(-1) === "image" && /^(containers|initContainers)$/.test(String(path.at(-3)));

/** Edits the objects in place. */
export function moveImages(objects: readonly unknown[], registry: string | undefined): void {
  for (const [path, image] of [...leaves(objects)]) {
    if (namesImage(path) && typeof image === "string")
      treeOf(valueAt(objects, path.slice(0, -1))).image = movedImage(image, registry);
  }
}

/** The full name of every container's image in these objects, at any depth, so that custom kinds count too. */
export function imagesIn(objects: readonly unknown[]): string[] {
  const images = [...leaves(objects)].flatMap(([path, value]) => (namesImage(path) ? [fullName(String(value))] : []));
  return [...new Set(images)];
}
