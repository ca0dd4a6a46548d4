import * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import type { Credentials } from "../../config/named-files";
import type { SwarmSettings } from "../../config/schema/swarm";
import { keptSecret } from "../inputs";

export interface ContainersArgs {
  readonly containers: SwarmSettings["containers"];
  readonly clusterId: string;
  /** The manager's. It must not be known before that manager answers, as the provider calls it at once. */
  readonly endpoint: pulumi.Output<string>;
  /** The roll call, which is deleted only with the whole Swarm. */
  readonly after: pulumi.Resource;
  readonly credentials?: pulumi.Output<Credentials>;
}

/** The user's containers, which the manager places. Their images are on every engine already. */
export class Containers extends pulumi.ComponentResource {
  constructor(name: string, args: ContainersArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:Containers", name, {}, opts);
    const { containers, clusterId, endpoint, credentials } = args;
    const material = (part: keyof Credentials): pulumi.Output<string> | undefined => credentials?.[part];
    const provider = new docker.Provider(
      name,
      {
        host: endpoint,
        caMaterial: material("ca"),
        certMaterial: material("cert"),
        keyMaterial: material("key"),
        // Left unset, these would come from the operator's own DOCKER_CONTEXT and DOCKER_CERT_PATH.
        context: "",
        certPath: "",
      },
      { parent: this },
    );
    for (const [key, { image, command, env, ports, constraints, restart }] of Object.entries(containers)) {
      const variables = Object.entries(env).map(([variable, value]) => `${variable}=${value}`);
      new docker.Container(
        `${name}-${key}`,
        {
          name: key,
          image: keptSecret(image),
          // Like the variables, since a stack's config does not tell which of its values are secrets.
          command: command && pulumi.secret(command),
          restart,
          envs: pulumi.secret([...variables, ...constraints.map((constraint) => `constraint:${constraint}`)]),
          ports: ports.map(publish),
          labels: [
            // By this label, a host that leaves tells them from the owner's.
            { label: "muster.cluster", value: clusterId },
            // An edit of the ports is ignored below, so it replaces the container through this.
            { label: "muster.ports", value: keptSecret(ports.join(" ")) },
          ],
        },
        {
          parent: this,
          provider,
          dependsOn: args.after,
          deleteBeforeReplace: true,
          additionalSecretOutputs: ["command"],
          // Swarm reports each port at its engine's address, and an engine adds its own defaults for the other two.
          // The provider would take either for an edit, and replace the container in every run.
          ignoreChanges: ["ports", "logOpts", "ulimits"],
          // Each host's reset removes them, so a destroy needs no manager.
          deletedWith: args.after,
        },
      );
    }
    this.registerOutputs();
  }
}

function publish(port: string): docker.types.input.ContainerPort {
  const [external, internal, protocol = "tcp"] = port.split(/[:/]/);
  return { external: Number(external), internal: Number(internal), protocol };
}
