import type * as pulumi from "@pulumi/pulumi";

const FACTS = { "admin-conf": "{clusters: [{cluster: {}}], users: [{user: {}}]}", complete: "yes" };

/** For `pulumi.runtime.setMocks`, in a unit test of a program that has a Cluster. Every step succeeds, and none runs. */
export const clusterMocks: pulumi.runtime.Mocks = {
  newResource: ({ type, name, inputs }) => {
    const facts = Object.entries(FACTS).map(([fact, value]) => `muster-fact ${fact} ${btoa(value)}\n`);
    const stdout = type === "command:remote:Command" ? facts.join("") : "";
    return { id: name, state: { ...inputs, output: inputs.input, stdout } };
  },
  call: () => ({}),
};
