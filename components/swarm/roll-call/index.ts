import { join } from "node:path";
import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { describeHost, type HostSpec } from "../../../config/spec";
import type { Plan } from "../../../plan/swarm";
import { diagnose, stateOf } from "../../../plan/swarm/diagnose";
import type { Runner } from "../../../ssh/run";
import type { Facts, Script } from "../../../ssh/script";
import type { Contact } from "../../../survey/contacts";
import { Survey } from "../../../survey/swarm";
import type { Layout } from "../../../survey/swarm/layout";
import { Step } from "../../runtime/step";
import { DEADLINE, registryLogins } from "../role";

export interface RollCallArgs {
  readonly layout: Layout;
  readonly plan: Plan;
  /** By host name, the contacts to write and, as null, to delete. */
  readonly contacts: ReadonlyMap<string, Contact | null>;
  /** The steps that run in this run. What an earlier run reported must not count. */
  readonly work: readonly { readonly host: HostSpec; readonly step: Step }[];
  /** Every host's steps. */
  readonly after: readonly pulumi.Resource[];
  readonly run: Runner;
}

/** What each host that failed said, by name. */
type Failures = Readonly<Record<string, string>>;

/** Compares the list with what the managers see, pulls the images, and fails the run with each missing node's cause. */
export class RollCall extends pulumi.ComponentResource {
  readonly step: Step;
  /** Resolves only if every listed host was seen healthy. */
  readonly passed: pulumi.Output<boolean>;

  constructor(name: string, args: RollCallArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:RollCall", name, {}, opts);
    const { plan, work } = args;
    const failures = pulumi
      .all(work.map(({ host, step }) => step.failure.apply((failure) => (failure ? [[host.name, failure]] : []))))
      .apply((all) => Object.fromEntries(all.flat().reverse()) as Failures);
    const script = failures.apply((each) => rollCallScript(args, each));
    const needed = plan.needsRollCall || args.contacts.size > 0;
    this.step = new Step(
      name,
      { host: plan.manager, needed, title: ["swarm-roll-call"], script },
      { parent: this, dependsOn: [...args.after] },
    );
    const judge = async (facts: Facts, failed: Failures): Promise<boolean> => {
      if (facts.complete) return true;
      throw runError(new MusterError(await explain(args, facts, failed)).message);
    };
    this.passed =
      needed && !pulumi.runtime.isDryRun()
        ? pulumi.unsecret(pulumi.all([this.step.facts, failures]).apply(([facts, failed]) => judge(facts, failed)))
        : pulumi.output(true);
    this.registerOutputs({ passed: this.passed });
  }
}

/**
 * The SDK hangs a promise on the error and then inspects it, which takes most of a minute once containers wait for the
 * roll call. The message is pinned because the SDK would open it with "error serializing property".
 */
function runError(message: string): pulumi.RunError {
  return Object.defineProperties(new pulumi.RunError(message), {
    message: { get: () => message, set: () => {} },
    [inspect.custom]: { value: () => message },
  });
}

function rollCallScript({ layout, plan, contacts }: RollCallArgs, failures: Failures): Script {
  const present = plan.hosts.filter(({ host, held }) => !held && !Object.hasOwn(failures, host.name));
  const among = (hosts: readonly HostSpec[]): HostSpec[] =>
    hosts.filter((host) => present.some((each) => each.host === host));
  const { ready } = layout.settings.timeouts;
  return {
    file: join(__dirname, "roll-call.sh"),
    deadline: 2 * ready + 2 * DEADLINE,
    values: {
      REPORT_ONLY: true,
      TIMEOUT: ready,
      NODES_KEY: layout.nodesKey,
      ETCD: among(layout.etcd).map((host) => layout.etcdAddress(host)),
      PEERS: layout.etcd.map((host) => layout.peerUrl(host)),
      MANAGERS: among(layout.managers).map((host) => layout.managerAddress(host)),
      NAMES: present.map(({ host }) => host.name),
      ENGINES: present.map(({ engine }) => engine.listener ?? ""),
      PULLS: present.map(({ pulls }) => pulls.join(" ")),
      ENTRIES: present.map(({ records, entry }) => (records ? JSON.stringify(entry) : "")),
      REMOVED_HOSTS: [...plan.removed, ...plan.released],
      RESETS: plan.resets.map(({ name }) => name),
      CONTACT_NAMES: [...contacts.keys()],
      CONTACT_VALUES: [...contacts.values()].map((contact) => (contact ? JSON.stringify(contact) : "")),
      OTHERS_FAILED: Object.keys(failures).length > 0,
      BUNDLED: layout.spec.bundle !== undefined,
      LOGINS: registryLogins(layout.spec),
    },
  };
}

async function explain({ layout, plan, run }: RollCallArgs, facts: Facts, failures: Failures): Promise<string[]> {
  const problems = Object.values(failures);
  for (const host of layout.hosts) {
    for (const line of facts[`unpulled:${host.name}`]?.split("\n") ?? []) {
      problems.push(
        `${describeHost(host)}: cannot pull ${line}. Correct the name, or this engine's way to the registry.`,
      );
    }
  }
  if (facts.failure) problems.push(facts.failure);
  const missing = layout.hosts.filter(({ name }) => facts[`missing:${name}`]);
  if (missing.length > 0 || facts.failure) {
    const core = plan.hosts.filter(({ host, held }) => !held && layout.core.includes(host)).map(({ host }) => host);
    const survey = await new Survey(layout).probe([...new Set([...core, ...missing])], run);
    const { ready } = layout.settings.timeouts;
    const states = missing.map((host) => `${host.name} (${stateOf(survey, host)})`).join(", ");
    if (states) problems.push(`Not Healthy within swarm.timeouts.ready, ${ready} s: ${states}.`);
    problems.push(...diagnose(survey));
  }
  return problems.length > 0
    ? problems
    : [`${describeHost(plan.manager)}: the roll call did not end. Rerun pulumi up.`];
}
