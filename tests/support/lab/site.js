// A site's own servers, at the lab's gateway: three real registries with the lab's images, and an HTTP proxy.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { eventually } = require("./index");

const GATEWAY = "198.51.100.1";
const [PLAIN, PRIVATE, MIRROR, PROXY] = [5001, 5002, 5003, 3128].map((port) => `${GATEWAY}:${port}`);
const PASSWORD = "pull-secret";
const BCRYPT = "$2b$04$abcdefghijklmnopqrstuuH5wTQzvC3Zall/mZjSDa23DrVdMWhT6";

/** The `registries` setting for them. Only the mirror has what docker.io is asked for. */
const REGISTRIES = {
  [PLAIN]: { plainHttp: true },
  [PRIVATE]: { caPath: "site.crt", username: "puller", password: PASSWORD },
  "docker.io": { mirrors: [`http://${MIRROR}`] },
};

/** The servers end with the lab. The proxy rejects every request, and notes it in the project's proxy.log. */
async function startSite(project, labFolder) {
  const inProject = (name) => path.join(project.folder, name);
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=site -addext subjectAltName=IP:${GATEWAY}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", inProject("site.key"), "-out", inProject("site.crt")], {
    stdio: "ignore",
  });
  project.write("htpasswd", `puller:${BCRYPT}\n`);
  project.write("proxy.log", "");
  const start = (...command) => project.exec("sh", "-c", 'setsid "$@" </dev/null >/dev/null 2>&1 &', "sh", ...command);
  const storage = { filesystem: { rootdirectory: path.join(labFolder, "registry") } };
  for (const addr of [PLAIN, PRIVATE, MIRROR]) {
    const tls = { certificate: inProject("site.crt"), key: inProject("site.key") };
    const guarded = { http: { addr, tls }, auth: { htpasswd: { realm: "site", path: inProject("htpasswd") } } };
    project.write(`${addr}.yaml`, { version: 0.1, storage, http: { addr }, ...(addr === PRIVATE && guarded) });
    await start("docker-registry", "serve", `${addr}.yaml`);
  }
  await start(process.execPath, __filename);
  await eventually(() => fs.accessSync(inProject("proxy.ready")), 30);
}

if (require.main === module) {
  const note = ({ url }) => fs.appendFileSync("proxy.log", `${url}\n`);
  require("node:http")
    .createServer((request, response) => {
      note(request);
      response.writeHead(403).end();
    })
    .on("connect", (request, socket) => {
      note(request);
      socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
    })
    .listen(Number(PROXY.split(":")[1]), GATEWAY, () => fs.writeFileSync("proxy.ready", ""));
}

module.exports = { PASSWORD, PLAIN, PRIVATE, PROXY, REGISTRIES, startSite };
