import fs from "node:fs";
import path from "node:path";
import { outputOf } from "../build/step";
import { common, type Image } from "../services/images";
import { REGISTRY } from "../settings";
import * as steps from "./steps";

/** Stand-ins for the images of the conformance suite, under every tag that it asks for. Its pause and etcd are the cluster's. */
export function standInImages(): Image[] {
  const base = (name: string): string => path.join(outputOf(steps.base), name);
  const own = (name: string): string => path.join(outputOf(steps.layers), name);
  const agnhost = (command: string, ...more: string[]): Omit<Image, "name"> => ({
    layers: [base("tools"), ...["agnhost", ...more].map(own)],
    entrypoint: ["/agnhost"],
    cmd: [command],
  });
  const contents: Record<string, Omit<Image, "name"> | undefined> = {
    agnhost: agnhost("pause"),
    busybox: { layers: [...common("busybox"), base("shell")], cmd: ["sh"] },
    "glibc-dns-testing": { layers: [base("tools")], cmd: ["bash"] },
    kitten: agnhost("test-webserver", "kitten"),
    nautilus: agnhost("test-webserver", "nautilus"),
    nginx: { layers: [base("tools")], cmd: ["nginx", "-g", "daemon off;"] },
    nonewprivs: { layers: [...common("busybox"), own("nonewprivs")], cmd: ["nnp"] },
    "sample-apiserver": { layers: [own("sample-apiserver")], entrypoint: ["/sample-apiserver"] },
  };
  const asked = fs.readFileSync(own("images.txt"), "utf8");
  return [...asked.matchAll(new RegExp(`^${REGISTRY}/(e2e-test-images/(.+):.+)$`, "gm"))].flatMap(
    ([, name = "", kind = ""]) => {
      const content = contents[kind];
      // Two tags must be two images, since tests change a pod from one to the other.
      return content ? { ...content, name, env: [`STAND_IN_FOR=${name}`] } : [];
    },
  );
}
