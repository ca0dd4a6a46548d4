import { describeHost } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { addressOf } from "../../survey/swarm/layout";

/**
 * The connections that a firewall blocks between two hosts that are both up. A closed port also refuses, so a refusal
 * proves a firewall only where something listens.
 */
export function* firewalls(survey: Survey): Generator<string> {
  for (const { host, probe } of survey.seen()) {
    for (const link of survey.layout.linksFrom(host)) {
      const target = survey.probes.get(link.to.name);
      const outcome = probe.links[addressOf(link)];
      if (!target?.addresses.includes(link.to.internalAddress) || outcome === undefined || outcome === "open") continue;
      if (outcome === "refused" && !target.listening.includes(link.port)) continue;
      const verb = outcome === "silent" ? "drops" : "rejects";
      yield (
        `${describeHost(link.to)}: a firewall ${verb} connections from ${describeHost(host)} to its TCP port ${link.port}. ` +
        `Allow that port from ${host.internalAddress}.`
      );
    }
  }
}
