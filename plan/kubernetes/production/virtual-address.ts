/** The address that keepalived moves between the control planes. */
import { overlap, prefixOf } from "../../../config/addresses";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { Findings } from "../../membership/types";
import { API_PORT } from "../endpoint";
import type { NodePlan } from "../types";
import { hasWork } from "../work";

/** Not VRRP's own group, where a router of the site that has the same ID would take the adverts for its peer's. */
export const VRRP_GROUP = "224.0.0.218";

/** It names no other control plane, so those come and go with no change here. prepare.sh fills in the device. */
export function keepalivedConfig(address: string, { internalAddress }: HostSpec): string {
  const check = `/usr/bin/curl --silent --fail --insecure --max-time 3 --output /dev/null https://${internalAddress}:${API_PORT}/readyz`;
  return [
    "global_defs {",
    "  script_user root",
    `  vrrp_mcast_group4 ${VRRP_GROUP}`,
    "  vrrp_garp_master_refresh 30",
    "}",
    "vrrp_script api {",
    `  script "${check}"`,
    ...["  interval 2", "  timeout 4", "  fall 3", "  rise 1", "  init_fail"],
    "}",
    "vrrp_instance api {",
    "  interface @DEVICE@",
    `  mcast_src_ip ${internalAddress}`,
    `  virtual_router_id ${Number(address.split(".")[3]) || 255}`,
    // It stays where it is until that API server fails, since each move cuts the connections.
    ...["  state BACKUP", "  nopreempt", "  advert_int 1"],
    ...["  virtual_ipaddress {", `    ${address}/32`, "  }"],
    ...["  track_script {", "    api", "  }"],
    "}",
    "",
  ].join("\n");
}

export function holdersOf({ kubernetes: { virtualAddress = "" }, hosts }: Spec, { probes }: Survey): string[] {
  const holds = ({ name }: HostSpec): unknown => probes.get(name)?.facts?.addresses.includes(virtualAddress);
  return hosts
    .filter(isControlPlane)
    .filter(holds)
    .map(({ name }) => name);
}

export function splitFault(holders: readonly string[]): string | undefined {
  if (holders.length < 2) return undefined;
  return `${holders.join(" and ")} all hold it, so they do not hear each other. Let IP protocol 112 to ${VRRP_GROUP} pass between them.`;
}

export function virtualAddressChecks(spec: Spec, nodes: readonly NodePlan[], survey: Survey): Findings {
  const { virtualAddress: address } = spec.kubernetes;
  const findings: Findings = { refusals: [], warnings: [] };
  if (!address) return findings;
  const controlPlanes = nodes.filter(({ host, facts }) => isControlPlane(host) && facts);
  for (const { host, facts } of controlPlanes.filter(hasWork)) {
    const shares = (range: string): boolean =>
      prefixOf(range) > 1 && overlap(range, address) && overlap(range, host.internalAddress);
    if (!facts?.routes.length || facts.routes.some(({ range }) => shares(range))) continue;
    findings.refusals.push(
      `${describeHost(host)}: kubernetes.virtualAddress ${address} is not on its network. Choose a free address of the network that all control planes share.`,
    );
  }
  const isNew = controlPlanes.every(({ facts }) => facts?.virtualAddress !== "own");
  const witness = controlPlanes.find(({ facts }) => facts?.virtualAddress === "taken");
  if (isNew && witness) {
    findings.refusals.push(
      `kubernetes.virtualAddress: ${address} is in use, since something there answers ${describeHost(witness.host)}. Choose a free address, or take it from its holder.`,
    );
  }
  const split = splitFault(holdersOf(spec, survey));
  if (split) findings.warnings.push(`kubernetes.virtualAddress: ${split}`);
  return findings;
}
