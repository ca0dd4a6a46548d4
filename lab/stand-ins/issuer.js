// issuer.js FOLDER URL: a stand-in for an OpenID Connect issuer. It publishes the key in FOLDER, and signs nobody in.
const { createPublicKey, sign } = require("node:crypto");
const fs = require("node:fs");
const https = require("node:https");

const read = (folder, name) => fs.readFileSync(`${folder}/${name}.pem`);

/** An ID token that lasts an hour. */
function tokenFor(folder, claims) {
  const parts = [{ alg: "RS256" }, { exp: Math.floor(Date.now() / 1000) + 3600, ...claims }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), read(folder, "key")).toString("base64url")}`;
}

function serve(folder, issuer) {
  const [key, cert] = [read(folder, "key"), read(folder, "cert")];
  const pages = {
    "/.well-known/openid-configuration": { issuer, jwks_uri: `${issuer}/keys` },
    "/keys": { keys: [createPublicKey(key).export({ format: "jwk" })] },
  };
  const { hostname, port } = new URL(issuer);
  const answer = ({ url }, response) =>
    response.writeHead(pages[url] ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(pages[url]));
  https.createServer({ key, cert }, answer).listen(port, hostname);
}

if (require.main === module) serve(...process.argv.slice(2));
module.exports = { tokenFor };
