/** The scripts that build and change a separate etcd. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HostSpec } from "../../config/spec";
import { etcdUrl } from "../../plan/etcd/layout";
import type { EtcdHostPlan, EtcdPlan, Wanted } from "../../plan/kubernetes/types";
import type { Script } from "../../ssh/script";
import { MEMBER_PREFIX } from "../../survey/etcd";
import { type Authority, CA_LIFETIME, createAuthority, type Credentials, issue } from "../runtime/certificates";
import { downloadValues, markValues } from "../kubernetes/values";

/** As long as the CA's. An etcd whose certificates had lapsed could not be asked what it needs. */
const lifetime = CA_LIFETIME;

export class EtcdScripts {
  private made?: Promise<Authority>;

  constructor(
    private readonly wanted: Pick<Wanted, "spec" | "identity">,
    readonly plan: EtcdPlan,
  ) {}

  /** The live members' CA. Only a new etcd gets a new one. */
  private get authority(): Promise<Authority> {
    const { authority } = this.plan;
    return (this.made ??= authority ? Promise.resolve(authority) : createAuthority("Muster etcd CA"));
  }

  /** For the API servers. Undefined unless etcd is separate. */
  async login(): Promise<Credentials | undefined> {
    return this.plan.hosts.length > 0
      ? issue(await this.authority, { name: "kube-apiserver", lifetime }, ["clientAuth"])
      : undefined;
  }

  /** `archive` is a backup's, from which a new etcd starts. */
  async forHost({ host, action, facts }: EtcdHostPlan, archive?: string): Promise<Script> {
    const { spec, identity } = this.wanted;
    const authority = await this.authority;
    const own = await issue(authority, { name: host.name, address: host.internalAddress, lifetime }, [
      "serverAuth",
      "clientAuth",
    ]);
    const pki = { "ca.crt": authority.cert, "ca.key": authority.key, "member.crt": own.cert, "member.key": own.key };
    const { hosts, removed } = this.plan;
    const serving = hosts.filter((each) => each.action !== "hold" && each.action !== "join").map((each) => each.host);
    const later = hosts.slice(hosts.findIndex((each) => each.host === host) + 1);
    const values = {
      ...markValues(identity, host),
      ...downloadValues(spec, facts, this.plan.version),
      ROLE: "etcd",
      ACTION: action,
      MEMBER: MEMBER_PREFIX + host.name,
      ENDPOINTS: serving.map((each) => etcdUrl(each)).join(","),
      GONE: [
        ...removed.filter(({ healthy }) => !healthy).map(({ peer }) => peer),
        // A host that joins later may have left a dead member, which would block this one.
        ...later.filter((each) => each.action === "join").map((each) => etcdUrl(each.host, 2380)),
      ],
      PKI: Object.entries(pki).flat(),
      UNIT: readFileSync(join(__dirname, "muster-etcd.service"), "utf8"),
      LOCK_SECONDS: spec.system.packageLockTimeout,
      FIREWALL_RULES: spec.system.openFirewall ? ["port=2379-2380/tcp"] : [],
      ARCHIVE: action === "start" && archive,
    };
    return { file: join(__dirname, "host.sh"), deadline: 1800, values };
  }

  rollCall(primary: HostSpec): Script {
    const { hosts, removed } = this.plan;
    const values = {
      ...markValues(this.wanted.identity, primary),
      ENDPOINTS: hosts.flatMap(({ host, action }) => (action === "hold" ? [] : [etcdUrl(host)])).join(","),
      LEAVING: removed.map(({ peer }) => peer),
      STAYING: hosts.map(({ host }) => host.name),
      WIPED: this.plan.wiped ?? [],
    };
    return { file: join(__dirname, "roll-call.sh"), deadline: 900, values };
  }
}
