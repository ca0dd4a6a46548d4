import * as pulumi from "@pulumi/pulumi";

/**
 * Refuses a destroy. With --skip-preview the engine spares only a protected resource and what that depends on, so this
 * depends on all that its parent has declared so far. Declare it last.
 */
export class Protection extends pulumi.ComponentResource {
  constructor(name: string, parent: pulumi.Resource, protect: boolean) {
    super("muster:index:Protection", name, {}, { parent, dependsOn: parent, protect });
    this.registerOutputs();
  }
}
