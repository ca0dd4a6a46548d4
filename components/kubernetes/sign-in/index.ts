/** A client certificate for a person. Its key is made here, and never leaves this machine. */
import { KeyObject, webcrypto } from "node:crypto";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import type { HostSpec } from "../../../config/spec";
import { run } from "../../../ssh/run";
import { declareScript } from "../../../ssh/script";

export interface Person {
  readonly user: string;
  readonly groups: readonly string[];
  readonly seconds: number;
}

const script = declareScript<{ ADDRESS: string; REQUEST: string }, "certificate">(__dirname, "sign.sh", 180);
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** The `user` of a kubeconfig. */
export async function loginFor(primary: HostSpec, { user, groups, seconds }: Person): Promise<Record<string, string>> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const name = [...groups.map((group) => ({ O: [{ utf8String: group }] })), { CN: [{ utf8String: user }] }];
  const request = await Pkcs10CertificateRequestGenerator.create(
    { name, keys, signingAlgorithm: ALGORITHM } as never,
    webcrypto as never,
  );
  const base64 = (text: string | Buffer): string => Buffer.from(text).toString("base64");
  const REQUEST = JSON.stringify({
    apiVersion: "certificates.k8s.io/v1",
    kind: "CertificateSigningRequest",
    metadata: { generateName: "muster-" },
    spec: {
      request: base64(request.toString("pem")),
      signerName: "kubernetes.io/kube-apiserver-client",
      expirationSeconds: seconds,
      usages: ["client auth", "digital signature"],
    },
  });
  const { certificate = "" } = await run(primary, script({ ADDRESS: primary.internalAddress, REQUEST }));
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return { "client-certificate-data": certificate, "client-key-data": base64(key) };
}
