/** Which files of a bundle each of a Swarm's hosts is sent. */
import { fullName } from "../../config/releases/images";
import type { HostSpec } from "../../config/spec";
import { Layout } from "../../survey/swarm/layout";
import { type Delivery, imagePath } from "../bundle";
import { etcdContainer, joinContainer } from "./containers";
import type { Plan } from "./types";

export function swarmImagesOn(layout: Layout, host: HostSpec): string[] {
  const runsSwarm = layout.nodes.includes(host) || layout.managers.includes(host);
  return [
    ...(runsSwarm ? [joinContainer(layout, host).image] : []),
    ...(layout.etcd.includes(host) ? [etcdContainer(layout, host).image] : []),
  ].map(fullName);
}

/** The user's images go to the manager, whose roll call loads them into each engine. */
export function swarmDeliveries(layout: Layout, { hosts, manager }: Plan): Delivery[] {
  const pulls = [...new Set(hosts.flatMap((each) => each.pulls))].map(fullName);
  return hosts.flatMap(({ host, needsWork }) => {
    const images = [...(needsWork ? swarmImagesOn(layout, host) : []), ...(host === manager ? pulls : [])];
    return images.length > 0 ? [{ host, files: images.map((image) => ({ path: imagePath("docker", image) })) }] : [];
  });
}
