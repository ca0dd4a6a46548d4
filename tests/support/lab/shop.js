// A Service that must keep answering, and a client on a host that notes each answer.
const assert = require("node:assert/strict");
const { budget, IMAGE, service, workload } = require("./objects");

/** Two replicas that stay up while they are drained, as a Service that must keep answering is set up. */
function shop() {
  const container = {
    name: "web",
    image: IMAGE,
    readinessProbe: { httpGet: { port: 80 }, periodSeconds: 1 },
    lifecycle: { preStop: { exec: { command: ["sleep", "5"] } } },
  };
  const deployment = workload("Deployment", "shop", { containers: [container] });
  deployment.spec.replicas = 2;
  const front = service("shop", "shop");
  front.spec.clusterIP = "10.96.0.80";
  return [deployment, front, budget(deployment, { minAvailable: 1 })];
}

/** Asks twice a second. The function that it resolves to stops that, and gives the requests that were lost. */
async function startAsking(lab, host) {
  const ask = "curl -sf -m 3 -o /dev/null http://10.96.0.80/ && echo yes || echo no $(date -Is)";
  await lab.on(
    host,
    `systemd-run --quiet --unit asker sh -c 'for i in $(seq 4000); do ${ask}; sleep 0.5; done >/root/answers'`,
  );
  return async () => {
    const answers = (await lab.on(host, "systemctl stop asker && cat /root/answers")).split("\n");
    assert.ok(answers.length > 20);
    return answers.filter((answer) => answer !== "yes");
  };
}

/** The same, where none may be lost. */
async function keepAsking(lab, host) {
  const stop = await startAsking(lab, host);
  return async () => assert.deepEqual(await stop(), []);
}

module.exports = { keepAsking, shop, startAsking };
