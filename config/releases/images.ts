import { leaves } from "../text/tree";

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

/** The full name of every container's image in these objects, at any depth, so that custom kinds count too. */
export function imagesIn(objects: readonly unknown[]): string[] {
  const images = [...leaves(objects)].flatMap(([path, value]) =>
    path.at(-1) === "image" && /^(containers|initContainers)$/.test(String(path.at(-3)))
      ? [fullName(String(value))]
      : [],
  );
  return [...new Set(images)];
}
