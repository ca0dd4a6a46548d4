import * as pulumi from "@pulumi/pulumi";
import type { Credentials } from "../../config/named-files";
import type { HostSpec } from "../../config/spec";
import { textDigest } from "../../plan/digest";
import { type Authorities, createAuthorities, HOST_LIFETIME, issue } from "../runtime/certificates";
import { declareStash } from "../runtime/stash";

/** Made once, and then kept in the stack's state as a secret. */
export function stashAuthorities(name: string, parent: pulumi.Resource): pulumi.Output<Authorities> {
  const input = pulumi.secret(createAuthorities());
  const stash = declareStash(name, input, { parent, ignoreChanges: ["input"], irreplaceable: true });
  return pulumi.secret(stash.output as pulumi.Output<Authorities>).apply((authorities) => {
    if (authorities.format === 1) return authorities;
    throw new pulumi.ResourceError("its authorities were made by a newer Muster. Upgrade Muster.", parent, true);
  });
}

interface HostCertificates {
  /** A host keeps its certificates while this stays the same, unless the plan renews them. */
  readonly issuedFor: string;
  /** Paths and texts. Each folder's key comes last. */
  readonly files: readonly (readonly [string, string])[];
}

export async function issueFor(
  host: HostSpec,
  { docker, etcd }: Authorities,
  lifetime = HOST_LIFETIME,
): Promise<HostCertificates> {
  const { name, internalAddress: address, roles } = host;
  const subject = { name, address, lifetime };
  const folders: Record<string, Credentials> = {
    etcd: await issue(etcd, subject, ["serverAuth", "clientAuth"]),
    ...(roles.includes("swarm-node") && { engine: await issue(docker, subject, ["serverAuth"]) }),
    ...(roles.includes("swarm-manager") && {
      manager: await issue(docker, subject, ["serverAuth", "clientAuth"]),
    }),
  };
  return {
    issuedFor: `${address} ${textDigest(docker.cert)}`,
    files: Object.entries(folders).flatMap(([folder, credentials]) =>
      (["ca", "cert", "key"] as const).map(
        (file) => [`/etc/muster/swarm/${folder}/${file}.pem`, credentials[file]] as const,
      ),
    ),
  };
}
