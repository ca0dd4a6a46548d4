import * as docker from "@pulumi/docker";
import * as pulumi from "@pulumi/pulumi";
import type { SwarmSettings } from "../../config/swarm";
import type { Credentials } from "./certificates";

export interface ContainersArgs {
  readonly containers: SwarmSettings["containers"];
  readonly clusterId: string;
  /** The manager's. It must not resolve before the roll call has passed, as the provider calls it at once. */
  readonly endpoint: pulumi.Output<string>;
  /** The roll call. */
  readonly after: pulumi.Resource;
  readonly credentials: pulumi.Output<Credentials | undefined>;
}

/** The user's containers, which the manager places. Their images are on every engine already. */
export class Containers extends pulumi.ComponentResource {
  constructor(name: string, args: ContainersArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:Containers", name, {}, opts);
    const { containers, clusterId, endpoint, credentials } = args;
    const material = (part: keyof Credentials): pulumi.Output<string | undefined> =>
      credentials.apply((all) => all?.[part]);
    const provider = new docker.Provider(
      name,
      {
        host: endpoint,
        caMaterial: material("ca"),
        certMaterial: material("cert"),
        keyMaterial: material("key"),
        // A preview configures it too, before there is any manager to call.
        disableDockerDaemonCheck: true,
      },
      { parent: this },
    );
    for (const [key, { image, command, env, ports, constraints, restart }] of Object.entries(containers)) {
      const variables = Object.entries(env).map(([variable, value]) => `${variable}=${value}`);
      new docker.Container(
        `${name}-${key}`,
        {
          name: key,
          image,
          command,
          restart,
          envs: pulumi.secret([...variables, ...constraints.map((constraint) => `constraint:${constraint}`)]),
          ports: ports.map(publish),
          // By this label, a host that leaves tells them from the owner's.
          labels: [{ label: "muster.cluster", value: clusterId }],
        },
        { parent: this, provider, dependsOn: args.after, deleteBeforeReplace: true },
      );
    }
    this.registerOutputs();
  }
}

function publish(port: string): docker.types.input.ContainerPort {
  const [external, internal, protocol = "tcp"] = port.split(/[:/]/);
  return { external: Number(external), internal: Number(internal), protocol };
}
