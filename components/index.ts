/**
 * The public surface. Cluster declares every other exported component as its child. They are exported for transforms
 * and `instanceof`: their constructors' arguments are not an interface for programs.
 */
export { Cluster, type ClusterInputs, type ClusterNode, type ClusterOptions } from "./cluster";
export { type ClusterArgs, stackConfig } from "./inputs";
export { EtcdHost, type EtcdHostArgs } from "./etcd";
export { Host, type HostArgs } from "./kubernetes/prepare";
export { ControlPlane, type NodeArgs, Worker } from "./kubernetes/join";
export { EtcdMember, SwarmJoin, SwarmManager } from "./swarm";
export { clusterMocks } from "./mocks";
export { blankHosts } from "../survey/blank-hosts";
