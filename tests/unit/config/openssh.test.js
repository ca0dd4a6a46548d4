const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const { validate } = require("../../../config/schema/validate");
const { withoutComment } = require("../../../ssh/host-key");
const { useScratch } = require("../../support/scratch");
const { newKey } = require("../../support/sshd");

describe("ssh.config", () => {
  const scratch = useScratch();
  const { HOME } = process.env;
  let count = 0;
  const write = (name, text) => scratch(`${count}/.ssh/${name}`, text);
  beforeEach(() => (count++, (process.env.HOME = path.join(write("empty", ""), "../.."))));
  afterEach(() => (process.env.HOME = HOME));

  function hostOf(config, ssh = {}, more = { internalAddress: "192.0.2.1" }) {
    if (config !== undefined) write("config", config);
    const hosts = { m1: { address: "alias", roles: ["control-plane"], ...more } };
    return validate([{ source: "list", settings: { hosts, ssh: { config: true, ...ssh } } }]).hosts[0];
  }
  const plain = (value) => JSON.parse(JSON.stringify(value));

  it("changes nothing while it is off, or where there is no file", () => {
    const unset = hostOf(undefined, { config: undefined });
    assert.deepEqual(hostOf(undefined), unset);
    assert.deepEqual(hostOf("User ops\n", { config: false }), unset);
  });

  it("takes an alias's address, for the cluster too, with its login and jump host", () => {
    for (const name of ["own key", "later"]) write(name, "");
    const config = `Host alias
  Hostname 192.0.2.7
  IdentityFile ~/.ssh/missing
  IdentityFile "%d/.ssh/own key"
  ProxyJump door:2200
Host door
  HostName door.example
  User guard
Host * !door
  User ops
  Port 2222
  IdentityFile ~/.ssh/later
`;
    const { address, internalAddress, ssh } = hostOf(config, {}, {});
    assert.deepEqual([address, internalAddress], ["192.0.2.7", "192.0.2.7"]);
    const bastion = { address: "door.example", user: "guard", port: 2200, ofHost: true };
    assert.deepEqual(plain(ssh), { user: "ops", port: 2222, keyPath: "~/.ssh/own key", bastion });
    for (const saved of [`\ufeff${config}`, config.replaceAll("\n", "\r\n"), Buffer.from(`\ufeff${config}`, "utf16le")])
      assert.deepEqual(hostOf(saved).ssh, ssh);
  });

  it("logs in to a jump host under the operator's own name, as ssh does", () => {
    const bastionOf = (jump) => hostOf(`Host alias\n ProxyJump ${jump}\n`).ssh.bastion;
    assert.equal(bastionOf("door").user, os.userInfo().username);
    assert.deepEqual(plain(bastionOf("a@b@[2001:db8::1]:23")), {
      user: "a@b",
      address: "2001:db8::1",
      port: 23,
      ofHost: true,
    });
    assert.equal(bastionOf("none"), undefined);
  });

  it("opens a jump host's key with the list's passphrase", () => {
    const config = `IdentityFile ${write("locked", "")}\nHost alias\n ProxyJump door\n`;
    assert.equal(hostOf(config, { passphrase: "sesame" }).ssh.bastion.passphrase, "sesame");
  });

  it("gives way to the list, whose bastion may be an alias too", () => {
    const config =
      "Host door\n HostName 192.0.2.9\nHost alias\n User ops\n Port 1\n ProxyCommand x\n CertificateFile c\n";
    const listed = { user: "me", port: 2, keyPath: "mine" };
    assert.deepEqual(plain(hostOf(config, { ...listed, bastion: { address: "door" } }).ssh), {
      ...listed,
      bastion: { ...listed, port: 22, address: "192.0.2.9" },
    });
  });

  const AS_SSH_DOES = {
    "the first value": "Host al*\n Port 1\nHost alias\n Port 2\n User b\n",
    "any case and separator": 'host=alias\n\tPORT = 3\n user\t"b" # why\n HOSTNAME %h.example\n',
    "a Match on the real name":
      "Host alias\n hostname real.example\nMatch host *.example\n Port 4\nMatch all\n User b\n",
    "? as one letter, and a comma as no list": "Host alias? x,alias\n Port 1\nHost alia?\n Port 2\n User b\n",
    "a Match on a name that is built, in any case":
      "HostName %h.Example\nMatch host alias.example,!x\n Port 4\n User b\n",
    "a set in an Include": "Include DIR/[!1].conf\nUser b\n",
    "included files in order": "Include DIR/*.conf DIR/none\nUser b\n",
    "an Include of another host's block": "Host other\n Include DIR/1.conf\nHost *\n User b\n",
    "the lines after an Include": "Host alias\n Include DIR/2.conf\n User b\n",
  };
  for (const [what, text] of Object.entries(AS_SSH_DOES)) {
    it(`reads ${what} as ssh does`, () => {
      write("d/2.conf", "Host alias\n Port 6\nHost other\n Port 7\n");
      const folder = path.dirname(write("d/1.conf", "Host alias\n Port 5\n HostName one.example\n"));
      const { address, ssh } = hostOf(text.replaceAll("DIR", folder));
      const theirs = execFileSync("ssh", ["-GT", "-F", path.join(folder, "../config"), "alias"], { encoding: "utf8" });
      const expected = ["hostname", "user", "port"].map((key) => new RegExp(`^${key} (.*)`, "m").exec(theirs)[1]);
      assert.deepEqual([address.toLowerCase(), ssh.user, String(ssh.port)], expected);
    });
  }

  it("finds a relative Include in ~/.ssh", () => {
    write("conf.d/a", "Port 8\n");
    assert.equal(hostOf("Include conf.d/*\n").ssh.port, 8);
  });

  const REFUSED = {
    "ProxyCommand nc %h %p": /list: hosts\.m1\.address: ~\/\.ssh\/config gives alias a ProxyCommand.*Use ProxyJump/,
    "ProxyJump a,b": /a ProxyJump with a second hop/,
    "Host alias\n ProxyJump a\nHost a\n ProxyJump b": /gives a a ProxyJump of its own/,
    "CertificateFile ~/c": /a CertificateFile/,
    "IdentityAgent ~/other.sock": /an IdentityAgent.*Set SSH_AUTH_SOCK/,
    'Match exec "true"\n Port 1': /"Match exec"/,
    "IdentityFile %C": /%C, which Muster cannot fill in/,
    "Include config": /includes itself/,
    'User "ops\n': /config: is not an SSH config/,
  };
  for (const [config, message] of Object.entries(REFUSED))
    it(`refuses ${JSON.stringify(config)}`, () => assert.throws(() => hostOf(config), { message }));

  it("does not mind those where they concern no listed host, or nothing that it reads", () => {
    const config = 'Match exec "true"\n Compression yes\nMatch host x exec "true"\n Port 1\nHost x\n ProxyCommand nc\n';
    assert.equal(hostOf(config).ssh.port, 22);
  });

  it("refuses a named file that is missing", () => {
    assert.throws(() => hostOf("", { config: "gone" }), /ssh\.config: cannot read gone: no such file/);
  });

  describe("and known_hosts", () => {
    const [ed25519, ecdsa, other] = ["ed25519", "ecdsa", "ed25519"].map((type) => newKey(type).public.trim());
    const keyOf = ({ ssh }) => ssh.hostKey && withoutComment(ssh.hostKey);
    const keyWith = (lines, config = "", ssh = {}) => (write("known_hosts", lines), keyOf(hostOf(config, ssh)));

    it("takes the best key of the real name and port, hashed or not", () => {
      const config = "HostName Real.example\nPort 2222\n";
      const lines = `# x\nreal.example ${other}\nx,[real.example]:2222 ${ed25519} me\r\n[real.example]:2222 ${ecdsa}\n`;
      assert.equal(keyWith(lines, config), ed25519);
      execFileSync("ssh-keygen", ["-H", "-f", write("known_hosts", lines)], { stdio: "ignore" });
      assert.equal(keyOf(hostOf(config)), ed25519);
    });

    it("goes by patterns, HostKeyAlias and UserKnownHostsFile, and gives way to the list", () => {
      assert.equal(keyWith(`a* ${ed25519}\n*,!alias ${other}\n`), ed25519);
      assert.equal(keyWith(`alias ${other}\nname ${ed25519}\n`, "HostKeyAlias name\n"), ed25519);
      assert.equal(keyWith(`alias ${other}\n`, "UserKnownHostsFile /dev/null\n"), undefined);
      assert.equal(keyWith(`alias ${other}\n`, "", { hostKey: ecdsa }), ecdsa);
    });

    it("does not fall back to first contact for a revoked key or a certificate", () => {
      assert.throws(() => keyWith(`alias ${other}\n@revoked * ${other}\n`), /only a revoked key for alias/);
      assert.throws(() => keyWith(`@cert-authority * ${other}\n`), /trusts alias by a certificate.*ssh\.hostKey/);
    });
  });
});
