/** The options of each pod network. None has a default, so that a cluster's record holds only what was asked for. */
import { z } from "zod";
import * as field from "./fields";
import { matching, oneOf, section, text } from "./fields";

const common = {
  version: field.release
    .transform((value) => value.replace(/^v/, ""))
    .optional()
    .describe("Unset, it [follows Kubernetes](applications/network.md#versions)."),
  mtu: field.wholeNumber(576, 9216).optional().describe("Of pods. Unset, the host's less the tunnel's share."),
  patches: z
    .record(matching(/^[A-Z]\w*\/\S+$/, "KIND/NAME"), field.tree)
    .optional()
    .describe("By `KIND/NAME`, [what to merge into upstream's objects](applications/network.md#any-other-option)."),
};

const flannel = section({
  backend: oneOf("backend", ["vxlan", "host-gw", "wireguard"]).optional().describe("Unset, `vxlan`."),
  config: field.tree.optional().describe("Merged into `net-conf.json`."),
  ...common,
});

const calico = section({
  encapsulation: oneOf("encapsulation", ["ipip", "ipip-cross-subnet", "vxlan", "vxlan-cross-subnet", "none"])
    .optional()
    .describe("Unset, `ipip`."),
  env: z.record(z.string(), text).optional().describe("Variables for calico-node, such as `FELIX_LOGSEVERITYSCREEN`."),
  ...common,
});

const cilium = section({
  encapsulation: oneOf("encapsulation", ["vxlan", "geneve", "none"]).optional().describe("Unset, `vxlan`."),
  replaceKubeProxy: z.boolean().optional().describe("Build the cluster without kube-proxy. It cannot change later."),
  values: field.tree.optional().describe("Values for Cilium's chart."),
  ...common,
});

export const networkKeys = { flannel: flannel.prefault({}), calico: calico.prefault({}), cilium: cilium.prefault({}) };

/** Those of any one network. */
export type NetworkOptions = z.output<typeof flannel> &
  Omit<z.output<typeof calico> & z.output<typeof cilium>, "encapsulation"> & { readonly encapsulation?: string };
