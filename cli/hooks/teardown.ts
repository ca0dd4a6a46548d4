/** The commands of a `Teardown`. */
import pLimit from "p-limit";
import type { TeardownPayload } from "../../components/runtime/removal/teardown";
import { asMusterError, MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { targetFrom, targetOf } from "../../plan/membership/contacts";
import { heldLine } from "../../plan/membership/removal";
import type { Part } from "../../plan/membership/types";
import { EMPTY_SCRIPT, run } from "../../ssh/run";
import type { Target } from "../../ssh/script";
import { linesOf } from "../../survey/host/facts";
import { parseRoster, rosterScript } from "../../survey/kubernetes/roster";
import type { Contact } from "../../survey/roster";
import { contactsScript, parseContacts } from "../../survey/swarm/answers";
import { failUnlessForced, HOSTS_AT_ONCE, isForced, type Outcome, outcomeOf, report, resetHost } from "./reset";
import { runHook } from "./run-hook";

type Listed = TeardownPayload["hosts"][number] & { readonly host: Target };
type Member = { readonly part: Part; readonly name: string };
type OnRoster = Member & { readonly contact: Contact };

const RERUN =
  "Rerun once they can be reached. If their ssh settings changed, correct the list and run pulumi up first.";
const limit = pLimit(HOSTS_AT_ONCE);

function listedIn({ format, hosts, credentials }: TeardownPayload): Listed[] {
  if (format !== 1) throw new MusterError("The cluster was declared by a newer Muster. Upgrade Muster.");
  return hosts.map((each) => ({ ...each, host: targetOf(each.name, each.route, credentials[each.credentials] ?? {}) }));
}

/** If no host answers, it is more likely that a VPN is down than that the cluster is gone. */
function judge(outcomes: readonly Outcome[]): void {
  const silent = outcomes.length > 0 && outcomes.every(({ state }) => state === "off" || state === "reinstalled");
  failUnlessForced(
    silent ? outcomes.map((each) => ({ ...each, state: "failed" })) : outcomes,
    silent
      ? "No host of the cluster was reached, and it may still be running. Check this machine's route to them, such as a VPN, and rerun."
      : RERUN,
  );
}

/** Empty if the cluster no longer answers on that host. */
async function readContacts({ host, part, readsRosterAt: ADDRESS = "" }: Listed): Promise<OnRoster[]> {
  const script = (part === "swarm" ? contactsScript : rosterScript)({ ADDRESS });
  const facts = await run<"roster" | "contacts">(host, script).catch((error: unknown) => void asMusterError(error));
  const byPart = facts?.roster ? parseRoster(facts.roster).contacts : { swarm: parseContacts(facts?.contacts) };
  return Object.entries(byPart).flatMap(([part, contacts]) =>
    [...contacts].map(([name, contact]) => ({ part: part as Part, name, contact })),
  );
}

async function resetAll(payload: TeardownPayload): Promise<void> {
  const { clusterId, known } = payload;
  const listed = listedIn(payload);
  const keyOf = ({ part, name }: Member): string => `${part}/${name}`;
  // An older state knows neither the hosts that joined since, nor those that were marked `retain`.
  const answers = await Promise.all(
    listed.filter(({ readsRosterAt }) => readsRosterAt).map((each) => limit(readContacts, each)),
  );
  const roster = new Map(
    answers.flat().flatMap((each) => (each.contact.cluster === clusterId ? [[keyOf(each), each]] : [])),
  );
  const isKept = (each: Member): boolean => !!roster.get(keyOf(each))?.contact.retain;
  const listedKeys = new Set(listed.map(keyOf));

  const resetForgotten = async ({ part, name, contact }: OnRoster): Promise<Outcome> => {
    const host = targetFrom(name, contact, known);
    const outcome = host && (await resetHost({ host, part, clusterId }, "destroying"));
    if (outcome && outcome.state !== "failed") return outcome;
    const message = `${describeHost({ name, ...contact })}: is on the roster, but the state has no login that works for it, so it was not wiped.`;
    return { state: "off", message };
  };
  const resetListed = (each: Listed): Promise<Outcome> =>
    resetHost({ ...each, clusterId }, isKept(each) ? "never" : roster.size > 0 ? "destroying" : "not-retained");
  const hosts = listed.filter(({ retain }) => !retain);
  // The hosts that hold the roster go last, so that a rerun after a failure can still read it.
  const last = hosts.filter((each) => !isKept(each) && (!!each.readsRosterAt || each.part === "etcd"));
  const forgotten = [...roster.values()].filter((each) => !listedKeys.has(keyOf(each)) && !isKept(each));
  const outcomes = await Promise.all([
    ...hosts.filter((each) => !last.includes(each)).map((each) => limit(resetListed, each)),
    ...forgotten.map((each) => limit(resetForgotten, each)),
  ]);
  failUnlessForced(outcomes, RERUN);
  outcomes.push(...(await Promise.all(last.map((each) => limit(resetListed, each)))));
  judge(outcomes);
  const held = linesOf(process.env.PULUMI_COMMAND_STDOUT).map((line) => line.split("/", 2).join("/"));
  const earlier = [...new Set(held)].filter((key) => !listedKeys.has(key));
  if (roster.size === 0 && earlier.length > 0) {
    const names = earlier.map((key) => key.split("/")[1]).join(", ");
    outcomes.push({
      state: "off",
      message: `${names}: were listed earlier, and no roster was read. Any whose removal was interrupted was not wiped.`,
    });
  }
  await report(outcomes);
}

async function reachAll(payload: TeardownPayload): Promise<void> {
  const tryHost = ({ host }: Listed): Promise<Outcome> =>
    run(host, EMPTY_SCRIPT).then(
      () => ({ state: "member", message: "" }),
      (error: unknown) => outcomeOf(host, error),
    );
  const hosts = isForced() ? [] : listedIn(payload).filter(({ retain }) => !retain);
  judge(await Promise.all(hosts.map((each) => limit(tryHost, each))));
}

/** Runs first, so that a destroy that cannot reach its hosts changes nothing. */
export const reach = (): Promise<void> => runHook(reachAll);

export const reset = (): Promise<void> => runHook(resetAll);

/** Keeps every host that was ever listed in the state, as this command's stdout. */
export const remember = (): Promise<void> =>
  runHook(async ({ hosts }: TeardownPayload) => {
    const all = [...linesOf(process.env.PULUMI_COMMAND_STDOUT), ...hosts.map(heldLine)];
    console.log([...new Set(all)].join("\n"));
  });

export function refuse(): void {
  console.error(
    "This run would replace or delete the cluster's ID, its CAs or what resets its hosts, and those go only with the whole cluster. " +
      "Leave them out of --replace and --target. To reset one host, delete its line and run pulumi up.",
  );
  process.exitCode = 1;
}
