/** Where a bundle's files come from. curl and skopeo fetch them, since both honour a site's proxy. */
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MusterError } from "../../../config/errors";
import { type Arch, archOf } from "../../../config/releases/arches";
import { checksumOf, ON_HOST } from "../../../config/releases/bundle";
import { type Download, downloadsOf, located } from "../../../config/releases/downloads";
import { fullName, isImageName } from "../../../config/releases/images";
import { RESTORE_TAGS } from "../../../config/releases/versions";
import { downloadTo } from "../../../config/sources/curl";
import { call, inScratch } from "../../../config/sources/programs";
import { mirrorsOf } from "../../../config/sources/registry";
import { isControlPlane, type Spec } from "../../../config/spec";
import { readText } from "../../../config/text/files";
import { quoted } from "../../../config/text/terminal";
import { pathOf } from "../../../plan/bundle";
import { initConfig } from "../../../plan/render/kubeadm";
import type { Folder } from "./folder";

/** `path` is upstream's HOST/PATH. */
export function download({ downloads }: Spec, path: string, file: string): Promise<void> {
  return downloadTo(file, located(path, downloads.mirror), {
    remedy: "Let this machine reach it, or set downloads.mirror",
  });
}

/** Adds a program and its published checksum, against which it is checked here and again on each host. */
export async function downloadChecked(folder: Folder, spec: Spec, { url, checksumUrl }: Download): Promise<void> {
  const [path, checksums] = [pathOf(url), pathOf(checksumUrl)];
  await folder.add(checksums, (file) => download(spec, checksums, file));
  await folder.add(path, async (file) => {
    await download(spec, path, file);
    if (readFileSync(join(folder.path, checksums), "utf8").includes((await checksumOf(file)) ?? "unreadable")) return;
    rmSync(join(folder.path, checksums));
    throw new MusterError(
      `${path} does not match its checksum in ${checksums}. Repair the mirror or proxy, then rerun.`,
    );
  });
}

/** Only kubeadm knows which tags its version asks for, so this runs it. */
export async function kubeadmImages(folder: Folder, spec: Spec): Promise<string[]> {
  if (process.platform !== "linux") throw new MusterError("muster bundle runs kubeadm, so run it on Linux.");
  const [host] = spec.hosts.filter(isControlPlane);
  const kubeadm = downloadsOf(spec, archOf(process.arch), ON_HOST).find(({ name }) => name === "kubeadm");
  if (!host || !kubeadm) return [];
  await downloadChecked(folder, spec, kubeadm);
  const program = join(folder.path, pathOf(kubeadm.url));
  chmodSync(program, 0o755);
  const list = await inScratch((scratch) => {
    writeFileSync(join(scratch, "kubeadm.yaml"), initConfig(spec, host));
    return call(
      [program, "config", "images", "list", "--config", join(scratch, "kubeadm.yaml")],
      (cause) => `kubeadm cannot list its images: ${cause}. Check kubernetes.kubeadm.`,
    );
  });
  const images = list
    .split("\n")
    .flatMap((image) => [image, image.replace(`/etcd:${RESTORE_TAGS.unfit}`, `/etcd:${RESTORE_TAGS.fit}`)]);
  return images.filter(Boolean).map(fullName);
}

/** Tries the registry's mirrors and then the registry, as containerd does. */
export async function saveImage(spec: Spec, image: string, arch: Arch, file: string): Promise<void> {
  if (!isImageName(image)) throw new MusterError(`${quoted(image)} is not an image's name. Correct the manifest.`);
  const [, registry = "", rest = ""] = /^([^/]+)\/(.*)$/.exec(image) ?? [];
  for (const { host, prefix, plain } of mirrorsOf(spec, registry)) {
    const source = { host, path: `${prefix}/${rest}`, plain };
    const copied = await copyImage(spec, source, image, arch, file).catch(() => undefined);
    if (copied !== undefined) return;
  }
  await copyImage(spec, { host: registry, path: `/${rest}` }, image, arch, file);
}

function copyImage(
  { registries }: Spec,
  { host, path, plain }: { host: string; path: string; plain?: boolean },
  image: string,
  arch: Arch,
  file: string,
): Promise<string> {
  const { plainHttp, skipVerify, caPath, username, password = "" } = registries[host] ?? {};
  return inScratch((scratch) => {
    const flags = [`--src-tls-verify=${!(plain || plainHttp || skipVerify)}`];
    if (caPath) {
      writeFileSync(join(scratch, "ca.crt"), readText(caPath, "registries"));
      flags.push("--src-cert-dir", scratch);
    }
    if (username !== undefined) {
      // A file, since arguments show in the process list.
      const auth = Buffer.from(`${username}:${password}`).toString("base64");
      writeFileSync(join(scratch, "auth.json"), JSON.stringify({ auths: { [host]: { auth } } }));
      flags.push("--src-authfile", join(scratch, "auth.json"));
    }
    rmSync(file, { force: true });
    // The file is named from its folder, because skopeo ends a path at its first colon.
    const archive = `docker-archive:${basename(file)}${image.includes("@") ? "" : `:${image}`}`;
    const platform = ["--insecure-policy", "--override-os", "linux", "--override-arch", arch];
    return call(
      ["skopeo", ...platform, "copy", "--quiet", ...flags, `docker://${host}${path}`, archive],
      (cause) => `cannot pull ${image}: ${cause}. Correct its name, or this machine's route to the registry.`,
      dirname(file),
    );
  });
}
