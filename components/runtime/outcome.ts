import * as pulumi from "@pulumi/pulumi";
import { valueOf } from "../inputs";

/** Waits for these resources. The engine reports one that fails, and the program's own checks must then not go on. */
export function haveSucceeded(resources: readonly pulumi.CustomResource[]): Promise<boolean> {
  return Promise.all(resources.map(({ id }) => valueOf(id))).then(
    // One that --target left out has no ID.
    (ids) => pulumi.runtime.isDryRun() || ids.every(Boolean),
    () => false,
  );
}
