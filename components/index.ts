export { Cluster, type ClusterArgs, type ClusterInputs, type ClusterNode, type ClusterOptions } from "./cluster";
export { EtcdHost, type EtcdHostArgs } from "./etcd";
export { Host, type HostArgs } from "./kubernetes/prepare";
export { ControlPlane, type NodeArgs, Worker } from "./kubernetes/join";
export { stackConfig } from "./stack-config";
export { EtcdMember, SwarmJoin, SwarmManager } from "./swarm";
export { clusterMocks } from "./mocks";
export { blankHosts } from "../survey/blank-hosts";
