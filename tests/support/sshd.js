// An SSH server on loopback. It runs nothing: it answers every command with the facts that it is given.
const { randomUUID } = require("node:crypto");
const net = require("node:net");
const { Server, utils } = require("ssh2");

/** Gives {private, public}. */
function newKey(type = "ed25519", options = {}) {
  // Now and then ssh2 makes an Ed25519 key that it cannot read.
  for (let attempt = 0; attempt < 20; attempt++) {
    const bits = { ecdsa: 256, rsa: 2048 }[type];
    const pair = utils.generateKeyPairSync(type, { bits, ...options });
    if (!(utils.parseKey(pair.private, options.passphrase) instanceof Error)) return pair;
  }
  throw new Error("no usable key");
}

class Sshd {
  /** Every attempt to log in, by method. */
  attempts = [];
  commands = 0;
  lastLine = "muster-ended\n";
  exitCode = 0;
  sockets = new Set();

  /**
   * Options: hostKeys, password, method, userKey, facts, drops (how many to hang up on), dropsWith, forwards, lastLine, exitCode,
   * and cutAfter (what a command prints before its connection is cut).
   */
  constructor(options) {
    Object.assign(
      this,
      { hostKeys: [newKey()], method: "password", facts: { lastOutput: "hello" }, drops: 0 },
      options,
    );
  }

  async listen(address = "127.0.0.1") {
    this.listener = net.createServer((socket) => {
      this.sockets.add(socket.on("error", () => {}));
      if (this.drops-- > 0) return socket.end(`${this.dropsWith ?? "Exceeded MaxStartups"}\r\n`);
      const hostKeys = this.hostKeys.map((key) => key.private);
      new Server({ hostKeys }, (client) => this.serve(client)).injectSocket(socket);
    });
    await new Promise((resolve) => this.listener.listen(0, address, resolve));
    this.port = this.listener.address().port;
    return this;
  }

  close() {
    this.listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  serve(client) {
    client
      .on("error", () => {})
      .on("authentication", (context) => this.authenticate(context))
      .on("session", (accept) => accept().on("exec", (start) => this.answer(start())));
    client.on("tcpip", (accept, reject, { destPort }) => {
      const socket = net.connect(destPort, "127.0.0.1", () => socket.pipe(accept()).pipe(socket));
      this.sockets.add(socket.on("error", () => reject()));
    });
    if (!this.forwards) client.removeAllListeners("tcpip");
  }

  authenticate(context) {
    const decide = (passed) => (passed ? context.accept() : context.reject());
    this.attempts.push(context.method);
    if (context.method === "publickey" && this.userKey) {
      const key = utils.parseKey(this.userKey.public);
      const isSigned = !context.signature || key.verify(context.blob, context.signature, context.hashAlgo) === true;
      return decide(key.getPublicSSH().equals(context.key.data) && isSigned);
    }
    if (context.method !== this.method) return decide(false);
    if (context.method === "password") return decide(context.password === this.password);
    context.prompt("Password: ", ([answer]) => decide(answer === this.password));
  }

  answer(stream) {
    this.commands++;
    stream.resume().on("end", () => {
      for (const [name, value] of Object.entries(this.facts)) stream.write(`\nmuster-fact ${name} ${btoa(value)}\n`);
      if (this.cutAfter) return stream.stderr.write(this.cutAfter, () => this.sockets.forEach((each) => each.end()));
      stream.write(this.lastLine);
      stream.exit(this.exitCode);
      stream.end();
    });
  }
}

/** Gives the enclosing `describe` a function that starts a server, which is closed after the test. */
function useSshd() {
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close()));
  return async (options) => {
    const server = await new Sshd({ password: randomUUID(), ...options }).listen();
    servers.push(server);
    return server;
  };
}

module.exports = { newKey, Sshd, useSshd };
