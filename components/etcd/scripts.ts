import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Credentials } from "../../config/named-files";
import type { HostSpec } from "../../config/spec";
import { etcdUrl } from "../../plan/etcd/layout";
import type { EtcdAction, EtcdHostPlan, EtcdPlan } from "../../plan/kubernetes/types";
import type { Owner } from "../../plan/membership/types";
import { namesOf } from "../../plan/words";
import { declareScript, type Optional, type Script } from "../../ssh/script";
import { MEMBER_PREFIX } from "../../survey/etcd";
import {
  type DownloadInputs,
  downloadValues,
  type Files,
  filesOf,
  type MarkInputs,
  markValues,
} from "../kubernetes/values";
import { type Authority, CA_LIFETIME, createAuthority, issue } from "../runtime/certificates";

/** As long as the CA's. The survey could not read an etcd whose certificates had expired. */
const lifetime = CA_LIFETIME;

/** ENDPOINTS is etcdctl's --endpoints. */
type MemberInputs = MarkInputs & { ENDPOINTS: string };

const hostScript = declareScript<
  MemberInputs &
    DownloadInputs & {
      ACTION: EtcdAction;
      MEMBER: string;
      /** The peer URLs of dead members, which are removed first. */
      GONE: string[];
      PKI: Files;
      UNIT: string;
      LOCK_SECONDS: number;
      FIREWALL_RULES: string[];
      /** The backup that a new etcd starts from. */
      ARCHIVE: Optional;
    }
>(__dirname, "host.sh", 1800);
const upgradeScript = declareScript<MemberInputs & DownloadInputs>(__dirname, "upgrade.sh", 1800);
/** LEAVING holds peer URLs, and the other two host names. */
type RollCallInputs = Record<"LEAVING" | "STAYING" | "WIPED", readonly string[]>;
const rollCallScript = declareScript<MemberInputs & RollCallInputs>(__dirname, "roll-call.sh");

export class EtcdScripts {
  private made?: Promise<Authority>;

  constructor(
    private readonly wanted: Owner,
    readonly plan: EtcdPlan,
  ) {}

  /** The live members' CA. Only a new etcd gets a new one. */
  private async authority(): Promise<Authority> {
    return this.plan.authority ?? (this.made ??= createAuthority("Muster etcd CA"));
  }

  /** For the API servers. Undefined unless etcd is separate. */
  async login(): Promise<Credentials | undefined> {
    return this.plan.hosts.length > 0
      ? issue(await this.authority(), { name: "kube-apiserver", lifetime }, ["clientAuth"])
      : undefined;
  }

  /** ENDPOINTS leaves out the members whose action is among `skipped`. */
  private valuesFor(host: HostSpec, ...skipped: EtcdAction[]): MemberInputs {
    const serving = this.plan.hosts.filter(({ action }) => !skipped.includes(action));
    return {
      ...markValues(this.wanted.identity, host, "etcd"),
      ENDPOINTS: serving.map((each) => etcdUrl(each.host)).join(","),
    };
  }

  async forHost({ host, action, facts }: EtcdHostPlan, archive?: string): Promise<Script> {
    const { spec } = this.wanted;
    const authority = await this.authority();
    const subject = { name: host.name, address: host.internalAddress, lifetime };
    const own = await issue(authority, subject, ["serverAuth", "clientAuth"]);
    const pki = { "ca.crt": authority.cert, "ca.key": authority.key, "member.crt": own.cert, "member.key": own.key };
    const { hosts, removed } = this.plan;
    const later = hosts.slice(hosts.findIndex((each) => each.host === host) + 1);
    return hostScript({
      ...this.valuesFor(host, "hold", "join"),
      ...downloadValues(spec, facts, this.plan.version),
      ACTION: action,
      MEMBER: MEMBER_PREFIX + host.name,
      GONE: [
        ...removed.filter(({ healthy }) => !healthy).map(({ peer }) => peer),
        // A host that joins later may have left a dead member, which would block this one.
        ...later.filter((each) => each.action === "join").map((each) => etcdUrl(each.host, 2380)),
      ],
      PKI: filesOf(pki),
      UNIT: readFileSync(join(__dirname, "muster-etcd.service"), "utf8"),
      LOCK_SECONDS: spec.system.packageLockTimeout,
      FIREWALL_RULES: spec.system.openFirewall ? ["port=2379-2380/tcp"] : [],
      ARCHIVE: action === "start" && archive,
    });
  }

  upgrade({ host, facts }: EtcdHostPlan): Script<never> {
    return upgradeScript({ ...this.valuesFor(host), ...downloadValues(this.wanted.spec, facts, this.plan.version) });
  }

  rollCall(host: HostSpec): Script {
    const { hosts, removed, wiped = [] } = this.plan;
    const LEAVING = removed.map(({ peer }) => peer);
    return rollCallScript({ ...this.valuesFor(host, "hold"), LEAVING, STAYING: namesOf(hosts), WIPED: wiped });
  }
}
