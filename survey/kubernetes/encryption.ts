/** A control plane's EncryptionConfiguration, which is the only place that holds the keys. */
import { MusterError } from "../../config/errors";
import { ENCRYPTION_CONFIG } from "../../config/production/control-plane";

/** No key stands for plain text. */
export type Provider = { readonly name: string; readonly secret: string } | null;

interface Configuration {
  readonly resources: readonly { readonly providers: readonly { readonly secretbox?: { keys: Provider[] } }[] }[];
}

/** The first encrypts, and any of them decrypts. */
export function parseProviders(text: string): Provider[] {
  try {
    const [first] = (JSON.parse(text) as Configuration).resources;
    return first?.providers.flatMap(({ secretbox }) => secretbox?.keys ?? [null]) ?? [];
  } catch {
    // The error itself would quote a key.
    throw new MusterError(`${ENCRYPTION_CONFIG}: is damaged. Copy it from another control plane, or from a backup.`);
  }
}

export function formatProviders(all: readonly Provider[]): string {
  const providers = all.map((key) => (key ? { secretbox: { keys: [key] } } : { identity: {} }));
  const resources = [{ resources: ["secrets"], providers }];
  return `${JSON.stringify({ apiVersion: "apiserver.config.k8s.io/v1", kind: "EncryptionConfiguration", resources })}\n`;
}
