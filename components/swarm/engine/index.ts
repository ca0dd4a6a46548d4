import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { HostPlan } from "../../../plan/swarm";
import { registryAuthorities } from "../../../plan/swarm/wanted";
import type { Script } from "../../../ssh/script";
import { swarmRoles } from "../../../survey/swarm/layout";
import { formatMark } from "../../../survey/swarm/records";
import { Step } from "../../runtime/step";
import type { Authorities } from "../../runtime/certificates";
import { DEADLINE, reportsOnly, type RoleArgs } from "../role";
import { issueFor } from "../tls";

export interface EngineArgs extends RoleArgs, Pick<HostPlan, "mark" | "engine" | "replaces" | "renews"> {
  /** Absent for a plain Swarm. */
  readonly authorities?: pulumi.Output<Authorities>;
  /** Where etcd may answer. A host that has lost its etcd role hands in its membership there. */
  readonly etcdAddresses: readonly string[];
}

/** Marks a host, and gives it Docker, its certificates and, on a node, the listener. Deleting it runs nothing. */
export class Engine extends pulumi.ComponentResource {
  readonly step: Step;

  constructor(name: string, args: EngineArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:Engine", name, {}, opts);
    const { host, needed, authorities } = args;
    const script = pulumi.output(needed ? authorities : undefined).apply((each) => engineScript(args, each));
    this.step = new Step(
      name,
      { host, needed, title: ["prepare-docker", host.name], script },
      { parent: this, dependsOn: [...args.after] },
    );
    this.registerOutputs();
  }
}

async function engineScript(args: EngineArgs, authorities: Authorities | undefined): Promise<Script> {
  const { host, layout, engine } = args;
  const certificates = authorities && (await issueFor(host, authorities));
  const trusted = Object.entries(registryAuthorities(layout)).map(([registry, ca]) => [
    `/etc/docker/certs.d/${registry}/muster.crt`,
    ca,
  ]);
  return {
    file: join(__dirname, "engine.sh"),
    deadline: DEADLINE,
    values: {
      REPORT_ONLY: reportsOnly(args),
      CLUSTER_ID: args.clusterId,
      MARK: formatMark(args.mark),
      ADOPT: layout.spec.adopt,
      ROLES: swarmRoles(host).join(" "),
      REPLACES: args.replaces,
      LISTENER: engine.listener,
      TLS: engine.tls,
      INSECURE: engine.insecureRegistries,
      MIRRORS: engine.registryMirrors,
      DIGEST: engine.digest,
      CERTIFICATES_FOR: certificates?.issuedFor,
      RENEW: args.renews,
      FILES: [...(certificates?.files ?? []), ...trusted].flat(),
      ETCD: args.etcdAddresses,
      PEERS: layout.etcd.map((member) => layout.peerUrl(member)),
    },
  };
}
