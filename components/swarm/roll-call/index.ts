import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { describeHost, type HostSpec } from "../../../config/spec";
import { diagnose, stateOf } from "../../../plan/swarm/diagnose";
import type { Plan } from "../../../plan/swarm/types";
import { namesOf } from "../../../plan/words";
import type { Runner } from "../../../ssh/run";
import { declareScript, type Facts, type Optional, type Script } from "../../../ssh/script";
import type { Contact } from "../../../survey/roster";
import { Survey } from "../../../survey/swarm";
import type { Layout } from "../../../survey/swarm/layout";
import { Step } from "../../runtime/step";
import { DEADLINE, type MemberInputs, memberValues, type PullInputs, pullValues } from "../role";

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

type RollCallFact = "complete" | `${"missing" | "unpulled"}:${string}`;
type Reported = Facts<RollCallFact | "failure">;

const script = declareScript<
  PullInputs &
    MemberInputs & {
      REPORT_ONLY: true;
      TIMEOUT: number;
      NODES_KEY: string;
      MANAGERS: string[];
      /** A host that is no node has no engine. One whose entry is current has none to record. */
      HOSTS: { name: string; engine: Optional; pulls: readonly string[]; entry: Optional }[];
      /** Taken off the roster. */
      REMOVED_HOSTS: string[];
      /** Noted as let go, which allows their resets. */
      RESETS: string[];
      CONTACT_EDITS: { name: string; value: Optional }[];
      OTHERS_FAILED: boolean;
    },
  RollCallFact
>(__dirname, "roll-call.sh");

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
    const needed = plan.needsRollCall || args.contacts.size > 0;
    this.step = new Step(
      name,
      {
        host: plan.manager,
        needed,
        title: ["swarm-roll-call"],
        script: failures.apply((each) => rollCallScript(args, each)),
      },
      { parent: this, dependsOn: [...args.after] },
    );
    const judge = async (facts: Reported, failed: Failures): Promise<boolean> => {
      if (facts.complete) return true;
      throw runError(new MusterError(await explain(args, facts, failed)).message);
    };
    this.passed =
      needed && !pulumi.runtime.isDryRun()
        ? pulumi.unsecret(
            pulumi
              .all([this.step.facts<RollCallFact | "failure">(), failures])
              .apply(([facts, failed]) => judge(facts, failed)),
          )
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

function rollCallScript({ layout, plan, contacts }: RollCallArgs, failures: Failures): Script<RollCallFact> {
  const present = plan.hosts.filter(({ host, held }) => !held && !Object.hasOwn(failures, host.name));
  const among = (hosts: readonly HostSpec[]): HostSpec[] =>
    hosts.filter((host) => present.some((each) => each.host === host));
  const { ready } = layout.settings.timeouts;
  return script(
    {
      ...pullValues(layout.spec),
      ...memberValues(layout, { ...plan.etcd, addresses: among(layout.etcd).map((host) => layout.etcdAddress(host)) }),
      REPORT_ONLY: true,
      TIMEOUT: ready,
      NODES_KEY: layout.nodesKey,
      MANAGERS: among(layout.managers).map((host) => layout.managerAddress(host)),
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

async function explain({ layout, plan, run }: RollCallArgs, facts: Reported, failures: Failures): Promise<string[]> {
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
