import * as pulumi from "@pulumi/pulumi";
import type { EtcdPlan, HostPlan } from "../../../plan/swarm/types";
import { registryAuthorities } from "../../../plan/swarm/wanted";
import { declareScript, type Optional, type Script } from "../../../ssh/script";
import { formatMark } from "../../../survey/mark";
import type { Files } from "../../kubernetes/values";
import type { Authorities } from "../../runtime/certificates";
import { DEADLINE, HostRole, type MemberInputs, memberValues, reportsOnly, type RoleArgs } from "../role";
import { issueFor } from "../tls";

interface EngineArgs extends RoleArgs, Pick<HostPlan, "mark" | "engine" | "replaces" | "renews"> {
  /** Absent for a plain Swarm. */
  readonly authorities?: pulumi.Output<Authorities>;
  readonly etcd: EtcdPlan;
}

const script = declareScript<
  MemberInputs &
    Record<"REPORT_ONLY" | "ADOPT" | "IS_NODE" | "IS_MANAGER" | "IS_ETCD" | "TLS" | "RENEW", boolean> &
    Record<"CLUSTER_ID" | "NAME" | "MARK" | "DIGEST" | "LISTENER" | "CERTIFICATES_FOR", Optional> &
    Record<"REPLACES" | "INSECURE" | "MIRRORS", readonly string[]> & {
      CERTIFICATES: Files;
      FILES: Files;
      LOCK_SECONDS: number;
    }
>(__dirname, "engine.sh", DEADLINE);

export class Engine extends HostRole {
  constructor(name: string, args: EngineArgs, opts?: pulumi.ComponentResourceOptions) {
    const due = (): pulumi.Output<Script> => pulumi.output(args.authorities).apply((each) => engineScript(args, each));
    super(["Engine", "prepare-docker"], name, args, due, opts);
  }
}

async function engineScript(args: EngineArgs, authorities: Authorities | undefined): Promise<Script> {
  const { host, layout, engine, etcd } = args;
  const certificates = authorities && (await issueFor(host, authorities));
  const trusted = Object.entries(registryAuthorities(layout));
  return script({
    ...memberValues(layout, etcd),
    REPORT_ONLY: reportsOnly(args),
    CLUSTER_ID: args.clusterId,
    NAME: host.name,
    MARK: formatMark(args.mark),
    ADOPT: layout.spec.adopt,
    IS_NODE: layout.nodes.includes(host),
    IS_MANAGER: layout.managers.includes(host),
    IS_ETCD: layout.etcd.includes(host),
    REPLACES: args.replaces,
    LISTENER: engine.listener,
    TLS: engine.tls,
    INSECURE: engine.insecureRegistries,
    MIRRORS: engine.registryMirrors,
    DIGEST: engine.digest,
    CERTIFICATES_FOR: certificates?.issuedFor,
    RENEW: args.renews,
    CERTIFICATES: certificates?.files.map(([path, text]) => ({ path, text })) ?? [],
    FILES: trusted.map(([registry, text]) => ({ path: `/etc/docker/certs.d/${registry}/muster.crt`, text })),
    LOCK_SECONDS: layout.spec.system.packageLockTimeout,
  });
}
