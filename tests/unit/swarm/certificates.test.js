const assert = require("node:assert/strict");
const { createPrivateKey, X509Certificate } = require("node:crypto");
const { createAuthorities } = require("../../../components/runtime/certificates");
const { issueFor } = require("../../../components/swarm/tls");

const [SERVER, CLIENT] = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2"];

describe("the Swarm's certificates", () => {
  let authorities;
  before(async () => (authorities = await createAuthorities()));

  async function certificatesOf(...roles) {
    const files = new Map((await issueFor({ name: "n", internalAddress: "198.51.100.7", roles }, authorities)).files);
    const read = (folder) => {
      const text = files.get(`/etc/muster/swarm/${folder}/cert.pem`);
      const certificate = text && new X509Certificate(text);
      if (text)
        assert.ok(certificate.checkPrivateKey(createPrivateKey(files.get(`/etc/muster/swarm/${folder}/key.pem`))));
      return certificate;
    };
    return { engine: read("engine"), etcd: read("etcd"), manager: read("manager") };
  }
  const signedBy = (certificate, ca) => certificate.verify(new X509Certificate(authorities[ca].cert).publicKey);

  it("gives a node nothing that opens another engine", async () => {
    const { engine, etcd, manager } = await certificatesOf("swarm-node");
    assert.equal(manager, undefined);
    assert.deepEqual(engine.keyUsage, [SERVER]);
    assert.deepEqual(
      [signedBy(engine, "docker"), signedBy(etcd, "etcd"), signedBy(etcd, "docker")],
      [true, true, false],
    );
  });

  it("lets a manager serve at its address and call engines", async () => {
    const { manager } = await certificatesOf("swarm-manager");
    assert.deepEqual(manager.keyUsage, [SERVER, CLIENT]);
    assert.equal(manager.subjectAltName, "IP Address:198.51.100.7");
    assert.ok(signedBy(manager, "docker") && !manager.ca);
  });
});
