import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { describeHost, type HostSpec } from "../../../config/spec";
import { contactEdits } from "../../../plan/membership/contacts";
import { diagnose, stateOf } from "../../../plan/swarm/diagnose";
import { namesOf } from "../../../plan/words";
import { declareScript, type Facts, type Optional, type Script } from "../../../ssh/script";
import type { Contact } from "../../../survey/roster";
import { Survey } from "../../../survey/swarm";
import { Step } from "../../runtime/step";
import { DEADLINE, type MemberInputs, memberValues, type PullInputs, pullValues, type SwarmRun } from "../role";

type RollCallFact = "complete" | `${"missing" | "unpulled"}:${string}`;
type Reported = Facts<RollCallFact | "failure">;

const rollCallScript = declareScript<
  PullInputs &
    MemberInputs & {
      REPORT_ONLY: true;
      TIMEOUT: number;
      NODES_KEY: string;
      MANAGERS: string[];
      /** `engine` is set only for a node, and `entry` only if the roster lacks it. */
      HOSTS: { name: string; engine: Optional; pulls: readonly string[]; entry: Optional }[];
      /** Taken off the roster. */
      REMOVED_HOSTS: string[];
      /** Recorded as removed, which allows their resets. */
      RESETS: string[];
      CONTACT_EDITS: { name: string; value: Optional }[];
      OTHERS_FAILED: boolean;
    },
  RollCallFact
>(__dirname, "roll-call.sh");

/** The error of each host that failed, by name. */
type Failures = Readonly<Record<string, string>>;

/** Runs roll-call.sh, and fails the run with the cause for each missing node. */
export class RollCall extends pulumi.ComponentResource {
  readonly step: Step;
  /** Resolves only if every listed host was seen healthy. */
  readonly passed: pulumi.Output<boolean>;

  /** `work` has only the steps that run in this run, since what an earlier run reported must not count. */
  constructor(swarm: SwarmRun, work: readonly { host: HostSpec; step: Step }[], dependsOn: Step[]) {
    const { layout, plan, parent } = swarm;
    const name = `${swarm.name}-roll-call`;
    super("muster:swarm:RollCall", name, {}, { parent });
    const contacts = contactEdits(swarm, { listed: layout.hosts, contacts: plan.contacts, resets: plan.resets });
    const failures = pulumi
      .all(work.map(({ host, step }) => step.failure.apply((failure) => (failure ? [[host.name, failure]] : []))))
      .apply((all) => Object.fromEntries(all.flat().reverse()) as Failures);
    const needed = plan.needsRollCall || contacts.size > 0;
    const script = failures.apply((each) => scriptFor(swarm, contacts, each));
    const args = { host: plan.manager, needed, title: ["swarm-roll-call"], script };
    this.step = new Step(name, args, { parent: this, dependsOn });
    const judge = async ([facts, failed]: [Reported, Failures]): Promise<boolean> => {
      if (facts.complete) return true;
      throw runError(new MusterError(await explain(swarm, facts, failed)).message);
    };
    this.passed =
      needed && !pulumi.runtime.isDryRun()
        ? pulumi.unsecret(pulumi.all([this.step.facts(), failures]).apply(judge))
        : pulumi.output(true);
    this.registerOutputs({ passed: this.passed });
  }
}

/**
 * The SDK attaches a promise to the error and inspects it, which takes most of a minute once containers wait for the
 * roll call. The message is frozen because the SDK would open it with "error serializing property".
 */
function runError(message: string): pulumi.RunError {
  return Object.defineProperties(new pulumi.RunError(message), {
    message: { get: () => message, set: () => {} },
    [inspect.custom]: { value: () => message },
  });
}

function scriptFor({ layout, plan }: SwarmRun, contacts: Map<string, Contact | null>, failures: Failures): Script {
  const present = plan.hosts.filter(({ host, held }) => !held && !Object.hasOwn(failures, host.name));
  const isPresent = (host: HostSpec): boolean => present.some((each) => each.host === host);
  const addresses = layout.etcd.filter(isPresent).map((host) => layout.etcdAddress(host));
  const { ready } = layout.settings.timeouts;
  return rollCallScript(
    {
      ...pullValues(layout.spec),
      ...memberValues(layout, { ...plan.etcd, addresses }),
      REPORT_ONLY: true,
      TIMEOUT: ready,
      NODES_KEY: layout.nodesKey,
      MANAGERS: layout.managers.filter(isPresent).map((host) => layout.managerAddress(host)),
      HOSTS: present.map(({ host, engine, pulls, records, entry }) => {
        return { name: host.name, engine: engine.listener, pulls, entry: records && JSON.stringify(entry) };
      }),
      REMOVED_HOSTS: [...plan.removed, ...plan.released],
      RESETS: namesOf(plan.resets),
      CONTACT_EDITS: [...contacts].map(([name, contact]) => ({ name, value: !!contact && JSON.stringify(contact) })),
      OTHERS_FAILED: Object.keys(failures).length > 0,
    },
    2 * ready + 2 * DEADLINE,
  );
}

async function explain({ layout, plan, run }: SwarmRun, facts: Reported, failures: Failures): Promise<string[]> {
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
