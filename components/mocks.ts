import type * as pulumi from "@pulumi/pulumi";

const FACTS = { "admin-conf": "{clusters: [{cluster: {}}], users: [{user: {}}]}", complete: "yes" };

/** For `pulumi.runtime.setMocks`, in a unit test of a program that has a Cluster. Every step succeeds, and none runs. */
export const clusterMocks: pulumi.runtime.Mocks = {
  newResource: ({ name, inputs }) => {
    const stdout = Object.entries(FACTS).map(([fact, value]) => `muster-fact ${fact} ${btoa(value)}\n`);
    return { id: name, state: { ...inputs, output: inputs.input, stdout: stdout.join("") } };
  },
  call: () => ({}),
};
