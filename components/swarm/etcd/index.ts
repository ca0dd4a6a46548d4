import type * as pulumi from "@pulumi/pulumi";
import { etcdContainer } from "../../../plan/swarm/containers";
import type { EtcdPlan } from "../../../plan/swarm/types";
import { declareScript, type Optional } from "../../../ssh/script";
import {
  type ContainerInputs,
  containerValues,
  DEADLINE,
  HostRole,
  type MemberInputs,
  memberValues,
  type RoleArgs,
} from "../role";

const script = declareScript<
  ContainerInputs & MemberInputs & { MEMBER: Optional; FOUNDER: boolean; ADDRESS: string; PEER_URL: string }
>(__dirname, "etcd-member.sh", DEADLINE);

/** One member of the Swarm's etcd, with its data on the host. */
export class EtcdMember extends HostRole {
  constructor(name: string, args: RoleArgs & { etcd: EtcdPlan }, opts?: pulumi.ComponentResourceOptions) {
    const { host, layout, etcd } = args;
    const values = {
      ...containerValues(args, etcdContainer(layout, host)),
      ...memberValues(layout, etcd),
      MEMBER: etcd.names.get(host.name),
      FOUNDER: etcd.founder === host,
      ADDRESS: layout.etcdAddress(host),
      PEER_URL: layout.peerUrl(host),
    };
    super(["EtcdMember", "run-etcd"], name, args, script(values), opts);
  }
}
