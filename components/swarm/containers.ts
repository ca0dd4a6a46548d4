import * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import type { Credentials } from "../../config/named-files";
import { containerFaults, STAYS_UP_SECONDS } from "../../plan/swarm/listed-containers";
import { surveyContainers } from "../../survey/swarm/containers";
import { keptSecret, valueOf } from "../inputs";
import { inform, warn } from "../runtime/log";
import { haveSucceeded } from "../runtime/outcome";
import type { SwarmRun } from "./role";

/** The user's containers, which the manager places. Their images are on every engine already. */
export class Containers extends pulumi.ComponentResource {
  private readonly listed = new Map<string, docker.Container>();

  constructor(
    swarm: SwarmRun,
    rollCall: pulumi.Resource,
    endpoint: pulumi.Output<string>,
    tls?: pulumi.Output<Credentials>,
  ) {
    const name = `${swarm.name}-containers`;
    super("muster:swarm:Containers", name, {}, { parent: swarm.parent });
    const { containers } = swarm.layout.settings;
    const provider = new docker.Provider(
      name,
      {
        host: endpoint,
        caMaterial: tls?.ca,
        certMaterial: tls?.cert,
        keyMaterial: tls?.key,
        // Left unset, these would come from the operator's own DOCKER_CONTEXT and DOCKER_CERT_PATH.
        context: "",
        certPath: "",
      },
      { parent: this },
    );
    for (const [key, { image, command, env, ports, constraints, restart }] of Object.entries(containers)) {
      const variables = Object.entries(env).map(([variable, value]) => `${variable}=${value}`);
      const container = new docker.Container(
        `${name}-${key}`,
        {
          name: key,
          image: keptSecret(image),
          // Secret like `envs`, since a stack's config does not tell which of its values are secrets.
          command: command && pulumi.secret(command),
          restart,
          envs: pulumi.secret([...variables, ...constraints.map((constraint) => `constraint:${constraint}`)]),
          ports: ports.map(publish),
          labels: [
            // A reset removes only the containers with this label.
            { label: "muster.cluster", value: swarm.identity.id },
            // An edit of the ports is ignored below, so it replaces the container through this.
            { label: "muster.ports", value: keptSecret(ports.join(" ")) },
          ],
        },
        {
          parent: this,
          provider,
          dependsOn: rollCall,
          deleteBeforeReplace: true,
          additionalSecretOutputs: ["command"],
          // Swarm reports each port at its engine's address, and an engine adds its own defaults for the other two.
          // The provider would take either for an edit, and replace the container in every run.
          ignoreChanges: ["ports", "logOpts", "ulimits"],
          // The roll call goes only in a destroy, where each host's reset removes them and no manager is needed.
          deletedWith: rollCall,
        },
      );
      this.listed.set(key, container);
    }
    this.registerOutputs();
  }

  /** Fails unless each container that this run created stays up. `before` has the IDs of those that it found. */
  async check({ layout, plan, run, parent }: SwarmRun, before: readonly string[]): Promise<void> {
    if (pulumi.runtime.isDryRun() || !(await haveSucceeded([...this.listed.values()]))) return;
    const created = new Set<string>();
    for (const [name, container] of this.listed) {
      const id = await valueOf(container.id);
      if (id && !before.includes(id)) created.add(name);
    }
    if (created.size > 0)
      inform(`Watching for ${STAYS_UP_SECONDS} s that these stay up: ${[...created].join(", ")}`, parent);
    const live = await surveyContainers(layout, plan.manager, run, created.size > 0 ? STAYS_UP_SECONDS : 0);
    const faults = containerFaults(live);
    // One that is gone, or whose node is down, was not found before the run either.
    const isNew = ({ name }: { name: string }): boolean => created.has(name) && live.get(name) !== undefined;
    for (const { fault } of faults.filter((each) => !isNew(each))) warn(fault, parent);
    if (faults.some(isNew)) throw new MusterError(faults.filter(isNew).map(({ fault }) => fault));
  }
}

function publish(port: string): docker.types.input.ContainerPort {
  const [external, internal, protocol = "tcp"] = port.split(/[:/]/);
  return { external: Number(external), internal: Number(internal), protocol };
}
