/** What a run refuses whatever its hosts are like. */
import { controlPlaneFiles } from "../../../config/control-plane-files";
import { MusterError } from "../../../config/errors";
import type { Manifests } from "../../../config/manifests";
import { nodesOf, type Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import { bundleRefusals } from "../../bundle";
import { asFound } from "../inherited";
import { removedSettings } from "../rollout/removed-features";
import { networkRefusals } from "./index";

function unreadableFiles({ files, nodeSettings }: Spec): string[] {
  const ofNodes = [...nodeSettings.values()].flatMap((settings) => settings.files.map(({ base64 }) => base64));
  const all: unknown[] = [files.registryCas, files.etcdLogin, files.bundle, ...ofNodes];
  return all.flatMap((read) => (read instanceof MusterError ? read.problems : []));
}

function unseenFiles({ kubernetes }: Spec): string[] {
  return controlPlaneFiles(kubernetes.kubeadm.cluster)
    .filter(({ onHost }) => onHost === undefined)
    .map(
      ({ setting, path }) =>
        `kubernetes.kubeadm.cluster.${setting}: its pod cannot see ${path}. List it under files, or mount it with extraVolumes.`,
    );
}

export function refusalsWithoutHosts(listed: Spec, manifests: Manifests): string[] {
  const refusals = unreadableFiles(listed);
  if (nodesOf(listed).length > 0 && !(listed.files.bundle instanceof MusterError)) {
    const spec = asFound(listed, undefined);
    // An adopted cluster keeps its own network and flags, and a bundle is judged by its version.
    if (!spec.adopt) {
      refusals.push(...networkRefusals(spec), ...removedSettings(spec), ...unseenFiles(spec));
      refusals.push(...bundleRefusals(spec, manifests));
    }
  }
  return [...new Set(refusals)].map(printable);
}
