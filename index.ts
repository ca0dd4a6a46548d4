import { Cluster, stackConfig } from "./components";

const cluster = new Cluster("cluster", stackConfig());

export const { kubeconfig, nodes, swarmEndpoint, swarmCredentials } = cluster;
