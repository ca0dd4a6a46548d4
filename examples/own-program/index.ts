// Muster in a program of your own: the hosts' addresses come from other resources, and an object goes onto the cluster.
import { local } from "@pulumi/command";
import { ConfigMap } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";
import { Cluster, stackConfig } from "pulumi-muster";

const addresses = new pulumi.Config().requireObject<{ cp1: string; worker1: string }>("addresses");

/** In your program this is a virtual machine's address, from Proxmox, vSphere or a cloud. It too is unknown until created. */
function addressOf(name: keyof typeof addresses): pulumi.Output<string> {
  return new local.Command(`machine-${name}`, { create: "cat", stdin: addresses[name] }).stdout;
}

const cluster = new Cluster("cluster", {
  ...stackConfig(),
  hosts: {
    cp1: { address: addressOf("cp1"), roles: ["control-plane"] },
    worker1: { address: addressOf("worker1"), roles: ["worker"] },
  },
});

new ConfigMap("greeting", { metadata: { name: "greeting" }, data: { text: "hello" } }, { provider: cluster.provider });

export const { kubeconfig, nodes } = cluster;
