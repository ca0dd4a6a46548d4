import { Cluster, stackConfig } from "pulumi-muster";

const cluster = new Cluster("cluster", stackConfig());

// kubeconfig, nodes, swarmEndpoint and swarmCredentials, as far as the list has them.
export = cluster.outputs;
