import { Cluster, stackConfig } from "pulumi-muster";

const cluster = new Cluster("cluster", stackConfig());

// kubeconfig, nodes, swarmEndpoint and swarmCredentials, as far as the list has them.
export default cluster.outputs;
// Pulumi reads a default export only where package.json has "type": "module".
if (typeof module === "object") module.exports = cluster.outputs;
