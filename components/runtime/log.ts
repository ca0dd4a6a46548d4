import * as pulumi from "@pulumi/pulumi";
import { hideSecrets } from "../../config/secrets";

export function inform(message: string, resource: pulumi.Resource): void {
  void pulumi.log.info(hideSecrets(message), resource);
}

export function warn(message: string, resource: pulumi.Resource): void {
  void pulumi.log.warn(hideSecrets(message), resource);
}
