// A live Swarm in the lab, seen as its user sees it: through Docker's client.
const assert = require("node:assert/strict");
const { issueFor } = require("../../components/swarm/tls");
const { eventually, MINUTE } = require("../support/lab");

const WEB = "registry.lab/k8s/music:v3";
const LOGS = "registry.lab/fluentd_elasticsearch/fluentd:v2.5.2";
const SWARM = "registry.lab/library/swarm:1.2.9";
const ETCD = "registry.lab/coreos/etcd:v3.5.25";

const host = (octet, ...roles) => ({ address: `198.51.100.${octet}`, roles: roles.map((role) => `swarm-${role}`) });

class LiveSwarm {
  constructor(project) {
    this.project = project;
    this.lab = project.lab;
  }

  /** Writes the list. */
  list(hosts, swarm = {}, more = {}) {
    this.hosts = hosts;
    this.project.write("hosts.yaml", { hosts, swarm, ...more });
  }

  /** Runs `pulumi up`, and takes the endpoint and the credentials from its outputs. */
  async up() {
    const result = await this.project.succeed("up", "--diff");
    const { swarmEndpoint, swarmCredentials } = await this.project.outputs();
    this.endpoint = swarmEndpoint;
    this.credentials = swarmCredentials;
    for (const [name, text] of Object.entries(swarmCredentials ?? {})) this.project.write(`${name}.pem`, text);
    return result;
  }

  /** Gives {code, output} of any command on the lab's network. */
  attempt(...command) {
    return this.lab.muster(["lab", "exec", "--", ...command], { cwd: this.project.folder });
  }

  doctor() {
    return this.attempt("muster", "doctor", "hosts.yaml");
  }

  dockerAt(endpoint, ...args) {
    const tls = this.credentials ? ["--tlsverify", "--tlscacert=ca.pem", "--tlscert=cert.pem", "--tlskey=key.pem"] : [];
    return this.project.exec("docker", "-H", endpoint, ...tls, ...args);
  }

  docker(...args) {
    return this.dockerAt(this.endpoint, ...args);
  }

  /** Each node's status in `docker info`, by address. */
  async nodes(endpoint = this.endpoint) {
    const rows = (await this.dockerAt(endpoint, "info")).matchAll(/: ([\d.]+):2375\n.*└ ID.*\n.*└ Status: (\w+)/g);
    return Object.fromEntries([...rows].map(([, address, status]) => [address, status]));
  }

  /** The manager lists exactly the listed nodes, all Healthy. */
  async assertHealthy(endpoint) {
    const nodes = Object.values(this.hosts).filter(({ roles }) => roles.includes("swarm-node"));
    assert.deepEqual(await this.nodes(endpoint), Object.fromEntries(nodes.map(({ address }) => [address, "Healthy"])));
  }

  async assertPulled(image, names = Object.keys(this.hosts)) {
    await Promise.all(names.map((name) => this.lab.on(name, `docker image inspect ${image}`)));
  }

  /** Pulls through the manager, then runs a container through it and fetches its page. */
  async assertWorks() {
    await this.docker("pull", WEB);
    await this.assertPulled(WEB);
    await this.docker("run", "--detach", "--name=hello", "--hostname=greeting", "--publish=8080:80", WEB);
    const pages = Object.values(this.hosts).map(({ address }) => `http://${address}:8080/`);
    await eventually(async () => assert.match((await this.attempt("curl", "-s", ...pages)).stdout, /^greeting\n$/), 30);
    await this.docker("rm", "--force", "hello");
  }

  /** Gives hosts certificates under the stack's own CAs that end in so many days, and restarts what serves them. */
  async ageCertificates(names, days) {
    const { deployment } = JSON.parse(await this.project.pulumi("stack", "export", "--show-secrets"));
    const { outputs } = deployment.resources.find(({ urn }) => urn.endsWith("-swarm-authorities"));
    const authorities = JSON.parse(outputs.output.plaintext);
    const age = async (name) => {
      const { address, roles } = this.hosts[name];
      const { files } = await issueFor({ name, internalAddress: address, roles }, authorities, days * 24 * 60 * MINUTE);
      const writes = files.map(([path, text]) => `printf %s '${text}' >${path}\n`).join("");
      await this.lab.on(name, "sh -e && systemctl reset-failed docker && systemctl restart docker", writes);
    };
    await Promise.all(names.map(age));
  }

  /** Changes if Docker or any container on the host restarts. */
  processes(name) {
    const containers = "docker ps -aq | xargs -r docker inspect -f '{{.Name}} {{.State.StartedAt}} {{.State.Status}}'";
    return this.lab.on(name, `systemctl show -p MainPID docker; ${containers}`);
  }

  /** Nothing of Muster's is left on the host. */
  async assertReset(name) {
    const paths = "/etc/muster/swarm /var/lib/muster/swarm /etc/systemd/system/docker.service.d/*muster*";
    assert.equal(await this.lab.on(name, `docker ps -aq --filter name=muster; ls -d ${paths} 2>/dev/null || true`), "");
  }

  /** The TCP ports from 2375 to 4001 on which the host listens. */
  async ports(name) {
    const sockets = await this.lab.on(name, "ss -Hltn 'sport >= 2375 and sport <= 4001'");
    return [...new Set([...sockets.matchAll(/:(\d+) /g)].map(([, port]) => Number(port)))].sort();
  }
}

module.exports = { ETCD, host, LiveSwarm, LOGS, SWARM, WEB };
