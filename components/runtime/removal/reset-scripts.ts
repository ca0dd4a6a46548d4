/** Apart from their steps, so that the command which runs one, once for each host, loads no plan. */
import { LEFTOVERS } from "../../../config/networks";
import { declareScript } from "../../../ssh/script";

/** What a reset.sh takes. components/shell/reset-guard.sh explains RESET_IF. */
export type ResetInputs = {
  CLUSTER_ID: string;
  NAME: string;
  PEERS: readonly string[];
  RESET_IF: "destroying" | "not-retained" | "not-member" | "removed" | "never";
};
type ResetFact = "stranger" | "cluster-says";

const ofNode = declareScript<ResetInputs & typeof LEFTOVERS, ResetFact>(__dirname, "../../kubernetes/reset/reset.sh");

export const RESET_SCRIPTS = {
  kubernetes: (values: ResetInputs) => ofNode({ ...values, ...LEFTOVERS }),
  etcd: declareScript<ResetInputs, ResetFact>(__dirname, "../../etcd/reset.sh"),
  swarm: declareScript<ResetInputs, ResetFact>(__dirname, "../../swarm/reset/reset.sh"),
};
