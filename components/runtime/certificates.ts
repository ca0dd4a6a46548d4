/** Mutual TLS, for a Swarm and for a separate etcd. */
import { createPrivateKey, KeyObject, randomBytes, webcrypto } from "node:crypto";
import type { X509Certificate, X509CertificateCreateParamsBase } from "@peculiar/x509";
import type { Credentials } from "../../config/named-files";

export type Authority = Omit<Credentials, "ca">;

/** What the state keeps for a Swarm. Docker and etcd each have a CA, so that a node's key cannot call another engine. */
export interface Authorities {
  readonly format: 1;
  readonly docker: Authority;
  readonly etcd: Authority;
  /** The operator's. */
  readonly client: Credentials;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY = 24 * 3600 * 1000;
const YEAR = 365 * DAY;
export const CA_LIFETIME = 20 * YEAR;
/** Longer than kubeadm's year, because a renewal restarts Docker. */
export const HOST_LIFETIME = 2 * YEAR;

function library(): typeof import("@peculiar/x509") {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- only a run that makes a certificate pays for it
  return require("@peculiar/x509") as typeof import("@peculiar/x509");
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function common(lifetime: number): X509CertificateCreateParamsBase {
  return {
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    // A host's clock may be behind.
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + lifetime),
    signingAlgorithm: ALGORITHM,
  };
}

function pem(certificate: X509Certificate, key: webcrypto.CryptoKey): Authority {
  return {
    cert: `${certificate.toString("pem")}\n`,
    key: KeyObject.from(key).export({ type: "sec1", format: "pem" }).toString(),
  };
}

export async function createAuthority(name: string): Promise<Authority> {
  const x509 = library();
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...common(CA_LIFETIME),
    name: [{ CN: [name] }],
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return pem(certificate, keys.privateKey);
}

interface Subject {
  readonly name: string;
  /** Only for a server. */
  readonly address?: string;
  /** In milliseconds from now. */
  readonly lifetime: number;
}

export async function issue(
  ca: Authority,
  { name, address, lifetime }: Subject,
  uses: readonly ("serverAuth" | "clientAuth")[],
): Promise<Credentials> {
  const x509 = library();
  const issuer = new x509.X509Certificate(ca.cert);
  const signingKey = createPrivateKey(ca.key).export({ type: "pkcs8", format: "der" });
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    ...common(lifetime),
    subject: [{ CN: [name] }],
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey("pkcs8", signingKey, ALGORITHM, false, ["sign"]),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(uses.map((use) => x509.ExtendedKeyUsage[use])),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(address ? [new x509.SubjectAlternativeNameExtension([{ type: "ip", value: address }])] : []),
    ],
  });
  return { ca: ca.cert, ...pem(certificate, keys.privateKey) };
}

export async function createAuthorities(): Promise<Authorities> {
  const docker = await createAuthority("Muster Swarm Docker CA");
  const etcd = await createAuthority("Muster Swarm etcd CA");
  const client = await issue(docker, { name: "client", lifetime: CA_LIFETIME }, ["clientAuth"]);
  return { format: 1, docker, etcd, client };
}
