/** The settings of a classic Swarm, and the faults that lie between them and the list. */
import { z } from "zod";
import type { Fault } from "./cross-checks";
import { checked, oneOf, port, section, text, wholeNumber } from "./fields";
import { isImageName } from "../releases/images";
import { listOf, type Tree, treeOf, valueAt } from "../text/tree";

function matching(pattern: RegExp, what: string): typeof text {
  return checked((value) => (pattern.test(value) ? undefined : `${JSON.stringify(value)} is not ${what}.`));
}

const WORD = /^[a-z0-9][\w.-]*$/i;
const WORD_RULE = `a word. Use letters, digits, "-", "_" and "."`;
const word = matching(WORD, WORD_RULE);

const image = checked((value) =>
  isImageName(value)
    ? undefined
    : `${JSON.stringify(value)} is not an image. Write it like nginx:1.27 or registry.example.com/team/app:v2.`,
);

const publishedPort = checked((value) => {
  const numbers = /^(\d+):(\d+)(?:\/(?:tcp|udp))?$/.exec(value)?.slice(1);
  return numbers?.every((number) => port.safeParse(number).success)
    ? undefined
    : `${JSON.stringify(value)} is not HOST_PORT:CONTAINER_PORT. Write it like "8080:80" or "5353:53/udp".`;
});

const container = section({
  image: image.describe("The image of one of [your own containers](swarm.md#containers)."),
  command: z.array(text).optional().describe("Unset, the image's."),
  env: z
    .record(matching(/^[A-Za-z_][\w.]*$/, "the name of a variable"), text)
    .default({})
    .describe("Secret in the state."),
  ports: z.array(publishedPort).default([]).describe("Like `8080:80` or `5353:53/udp`."),
  constraints: z
    .array(matching(/^\w[\w.-]*[=!]=\S+$/, `a constraint. Write it like "storage==ssd"`))
    .default([])
    .describe("On an engine's labels, like `storage==ssd`."),
  restart: oneOf("restart policy", ["always", "unless-stopped", "on-failure", "no"])
    .default("always")
    .describe("Docker's restart policy."),
});

// A Swarm records `tls`, `discoveryPath` and most of `etcd` when it is built, so those defaults must stay as they are.
export const swarm = section({
  tls: z.boolean().default(true).describe("Mutual TLS on engines, managers and etcd. _Fixed_"),
  image: image.default("swarm:1.2.9").describe("For managers and joins."),
  enginePort: port.default(2375).describe("dockerd's listener."),
  managerPort: port.default(2376).describe("The managers' API."),
  discoveryPath: matching(/^\/?[a-z0-9][\w.-]*(\/[a-z0-9][\w.-]*)*$/i, "a path. Write it like /swarm")
    .transform((path) => path.replace(/^\/?/, "/"))
    .default("/swarm")
    .describe("The end of the discovery URL; the list gives the rest. _Fixed_"),
  etcd: section({
    image: image.default("quay.io/coreos/etcd:v3.5.25").describe("2.2.5 to 3.5. etcd 3.6 has no v2 API."),
    memberName: word.default("etcd0").describe("The first member's name. Later ones add `-HOST`. _Fixed_"),
    clusterToken: word.default("etcd-cluster-1").describe("Tells this etcd from others. _Fixed_"),
    clientPort: port.default(2379).describe("For joins and managers. _Fixed_"),
    peerPort: port.default(2380).describe("Between members. _Fixed_"),
    legacyPort: port.default(4001).describe("A second client port."),
  }).prefault({}),
  images: z.array(image).default([]).describe("Pulled once on every engine, a new one too."),
  containers: z
    .record(
      matching(/^[a-z0-9][\w.-]+$/i, `a container's name. Use two or more letters, digits, "-", "_" and "."`),
      container,
    )
    .default({}),
  timeouts: section({
    ready: wholeNumber(1, 86400).default(120).describe("Seconds that the roll call waits for Healthy."),
  }).prefault({}),
});

export type SwarmSettings = z.output<typeof swarm>;

const PORTS = [
  { role: "swarm-node", path: ["enginePort"] },
  { role: "swarm-manager", path: ["managerPort"] },
  { role: "swarm-etcd", path: ["etcd", "clientPort"] },
  { role: "swarm-etcd", path: ["etcd", "peerPort"] },
  { role: "swarm-etcd", path: ["etcd", "legacyPort"] },
] as const;

const KUBERNETES_PORTS = [
  { roles: ["control-plane", "etcd"], ports: [2379, 2380, 2381], owner: "Kubernetes's own etcd" },
  { roles: ["control-plane"], ports: [6443], owner: "Kubernetes's API server" },
  { roles: ["control-plane", "worker"], ports: [10250], owner: "the kubelet" },
];

export function* swarmFaults(settings: Tree): Generator<Fault> {
  const hosts = Object.entries(treeOf(settings.hosts)).map(([name, host]) => ({
    name,
    roles: listOf(treeOf(host).roles),
  }));
  const count = (role: string): number => hosts.filter(({ roles }) => roles.includes(role)).length;
  const roles = ["swarm-etcd", "swarm-manager", "swarm-node"];
  const missing = roles.filter((role) => count(role) === 0);
  if (missing.length === roles.length) return;
  for (const role of missing) {
    yield { path: ["hosts"], message: `has a Swarm with no ${role}. Give a host the role "${role}".` };
  }
  if (![0, 1, 3].includes(count("swarm-etcd"))) {
    const message = `has ${count("swarm-etcd")} hosts with the role "swarm-etcd". Give it to one host, or to three.`;
    yield { path: ["hosts"], message };
  }
  for (const { name, roles } of hosts) yield* portClashes(name, roles, treeOf(settings.swarm));
}

function* portClashes(name: string, roles: readonly unknown[], settings: Tree): Generator<Fault> {
  const defaults = swarm.parse({});
  const owners = new Map(
    KUBERNETES_PORTS.filter((each) => each.roles.some((role) => roles.includes(role))).flatMap(({ ports, owner }) =>
      ports.map((number) => [String(number), owner] as const),
    ),
  );
  for (const { path } of PORTS.filter(({ role }) => roles.includes(role))) {
    const number = String(valueAt(settings, path) ?? valueAt(defaults, path));
    const owner = owners.get(number);
    if (owner) {
      const message = `on ${name}, port ${number} also belongs to ${owner}. Choose another port, or move the role to another host.`;
      yield { path: ["swarm", ...path], message };
    }
    owners.set(number, `swarm.${path.join(".")}`);
  }
}
