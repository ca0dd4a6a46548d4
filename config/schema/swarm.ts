import { z } from "zod";
import { isImageName } from "../releases/images";
import { matching, oneOf, port, seconds, section, text } from "./fields";

const word = matching(/^[a-z0-9][\w.-]*$/i, `a word. Use letters, digits, "-", "_" and "."`);
const image = matching(isImageName, "an image. Write it like nginx:1.27 or registry.example.com/team/app:v2");

const publishedPort = matching((value) => {
  const numbers = /^(\d+):(\d+)(?:\/(?:tcp|udp))?$/.exec(value)?.slice(1);
  return numbers?.every((number) => port.safeParse(number).success) ?? false;
}, `HOST_PORT:CONTAINER_PORT. Write it like "8080:80" or "5353:53/udp"`);

const container = section({
  image: image.describe("The image of one of [your own containers](swarm.md#containers)."),
  command: z.array(text).optional().describe("Unset, the image's own command."),
  env: z
    .record(matching(/^[A-Za-z_][\w.]*$/, "the name of a variable"), text)
    .default({})
    .describe("Environment variables. They are stored in the state as secrets."),
  ports: z.array(publishedPort).default([]).describe("Like `8080:80` or `5353:53/udp`."),
  constraints: z
    .array(matching(/^\w[\w.-]*[=!]=\S+$/, `a constraint. Write it like "storage==ssd"`))
    .default([])
    .describe("Conditions on an engine's labels, like `storage==ssd`."),
  restart: oneOf("restart policy", ["always", "unless-stopped", "on-failure", "no"])
    .default("always")
    .describe("Docker's restart policy."),
});

// A Swarm records `tls`, `discoveryPath` and most of `etcd` when it is built, so those defaults must stay as they are.
export const swarm = section({
  tls: z.boolean().default(true).describe("Mutual TLS on engines, managers and etcd. _Fixed_"),
  image: image.default("swarm:1.2.9").describe("The image of the `swarm manage` and `swarm join` containers."),
  enginePort: port.default(2375).describe("The port that dockerd listens on."),
  managerPort: port.default(2376).describe("The port of the managers' API."),
  discoveryPath: matching(/^\/?[a-z0-9][\w.-]*(\/[a-z0-9][\w.-]*)*$/i, "a path. Write it like /swarm")
    .transform((path) => path.replace(/^\/?/, "/"))
    .default("/swarm")
    .describe("The end of the discovery URL; the list gives the rest. _Fixed_"),
  etcd: section({
    image: image.default("quay.io/coreos/etcd:v3.5.25").describe("2.2.5 to 3.5. etcd 3.6 has no v2 API."),
    memberName: word.default("etcd0").describe("The first member's name. Later ones add `-HOST`. _Fixed_"),
    clusterToken: word.default("etcd-cluster-1").describe("Distinguishes this etcd cluster from others. _Fixed_"),
    clientPort: port.default(2379).describe("The port that `swarm join` and the managers connect to. _Fixed_"),
    peerPort: port.default(2380).describe("The port for traffic between members. _Fixed_"),
    legacyPort: port.default(4001).describe("A second client port."),
  }).prefault({}),
  images: z.array(image).default([]).describe("Images to pull once on every engine, including engines added later."),
  containers: z
    .record(
      matching(/^[a-z0-9][\w.-]+$/i, `a container's name. Use two or more letters, digits, "-", "_" and "."`),
      container,
    )
    .default({}),
  timeouts: section({
    ready: seconds.default(120).describe("Seconds that the roll call waits for the engines to be Healthy."),
  }).prefault({}),
});

export type SwarmSettings = z.output<typeof swarm>;
