/** The scripts that cli/hooks/proof.ts runs. */
import { randomBytes } from "node:crypto";
import { type Proof, type Target, targetsFor } from "../../../plan/kubernetes/proof";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import type { ProofFact, ProofPod, ProofPods } from "../../../survey/kubernetes/proof";
import type { AwaitInputs } from "../values";

const startScript = declareScript<
  AwaitInputs &
    Record<"PURPOSE" | "RUN" | "POD" | "VERSION", string> &
    Record<"PEER" | "DAEMONSET" | "IMAGE_REPOSITORY", Optional>,
  ProofFact
>(__dirname, "start-pods.sh");

const trafficScript = declareScript<
  { TARGETS: Target[]; READY_SECONDS: number; NETWORK_PORTS: Optional } & Record<
    "CONTAINER" | "POD_ADDRESS" | "SERVICE",
    string
  >
>(__dirname, "traffic.sh");

const deleteScript = declareScript<{ ADDRESS: string; PURPOSE: string }>(__dirname, "delete-pods.sh", 120);

/** It runs the pause image, which every node has, with no privilege. */
function podFor({ purpose }: Proof): object {
  const securityContext = {
    runAsNonRoot: true,
    runAsUser: 65535,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "@NAME@", namespace: "kube-system", labels: { "muster/proof": purpose } },
    spec: {
      nodeName: "@NODE@",
      tolerations: [{ operator: "Exists" }],
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 0,
      containers: [{ name: "pause", image: "@IMAGE@", imagePullPolicy: "IfNotPresent", securityContext }],
    },
  };
}

export function startPods(proof: Proof): Script<ProofFact> {
  const { nodes, seconds } = proof;
  const values = {
    ADDRESS: proof.primary.internalAddress,
    WANTED: nodes.map(({ name, internalAddress }) => ({ name, address: internalAddress })),
    AWAITED: nodes.map(({ name }) => name),
    API_SERVERS: [],
    NO_NETWORK: false,
    READY_SECONDS: seconds,
    PURPOSE: proof.purpose,
    RUN: randomBytes(3).toString("hex"),
    POD: JSON.stringify(podFor(proof)),
    VERSION: proof.version,
    PEER: proof.peer,
    DAEMONSET: proof.daemonSet,
    IMAGE_REPOSITORY: proof.imageRepository,
  };
  return startScript(values, 300 + seconds * (nodes.length + 5));
}

export function sendTraffic({ seconds, networkPorts }: Proof, pod: ProofPod, found: ProofPods): Script {
  const values = {
    TARGETS: targetsFor(pod.node, found),
    READY_SECONDS: seconds,
    NETWORK_PORTS: networkPorts,
    CONTAINER: pod.container,
    POD_ADDRESS: pod.address,
    SERVICE: found.service,
  };
  return trafficScript(values, 120 + seconds);
}

export function deletePods({ primary, purpose }: Proof): Script {
  return deleteScript({ ADDRESS: primary.internalAddress, PURPOSE: purpose });
}
