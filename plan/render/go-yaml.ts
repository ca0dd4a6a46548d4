import * as yaml from "js-yaml";

/** Go also reads 1_000 and 0X1F as numbers. js-yaml quotes any text that a type of its schema would claim. */
const goNumber = new yaml.Type("!go-number", {
  kind: "scalar",
  resolve: (text: string) => /^[-+]?([\d.].*_|0[BOX])/.test(text),
});

/** For writing YAML that kubeadm reads, so that text stays text. */
export const GO_SCHEMA = yaml.DEFAULT_SCHEMA.extend({ implicit: [goNumber] });
