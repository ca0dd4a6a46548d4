/** What a pool gives its nodes, or a host has for itself, and the files that nodes get. */
import { z } from "zod";
import * as field from "./fields";
import { checked, matching, oneOf, section, text } from "./fields";
import { labelValueFault, taintFault } from "./names";

const fileKeys = {
  source: field.path
    .optional()
    .describe("A file on the machine that runs Pulumi, of up to 1 MiB. It is copied as it is."),
  content: text.optional().describe("The text itself, in place of `source`. Keep a secret one in the stack."),
  mode: matching(/^0?[0-7]{3}$/, `a mode. Write it in octal, like "0600"`)
    .optional()
    .describe("In octal. Unset, `0644` with `source` and `0600` with `content`."),
  owner: matching(/^\w[\w.-]*(:\w[\w.-]*)?$/, "USER or USER:GROUP")
    .optional()
    .describe("`USER` or `USER:GROUP`, by name or number. Unset, `root`."),
};

export const files = z.record(
  z.string(),
  section({
    ...fileKeys,
    roles: z
      .array(oneOf("role of a node", ["control-plane", "worker"]))
      .optional()
      .describe("Nodes with one of these get it."),
    pools: z.array(text).optional().describe("So do the nodes of these pools. With neither key, every node does."),
  }),
);

export const nodeKeys = {
  labels: z.record(z.string(), checked(labelValueFault)).default({}).describe("The node's labels."),
  taints: z
    .array(checked(taintFault))
    .default([])
    .describe("`key=value:Effect` or `key:Effect`, with `NoSchedule`, `PreferNoSchedule` or `NoExecute`."),
  kubelet: field.tree.optional().describe("Merged over `kubernetes.kubeadm.kubelet`. From Kubernetes 1.25."),
  kubeletArgs: z.record(z.string(), text).optional().describe("Merged over `kubernetes.kubeletArgs`."),
  containerd: section({ config: field.tree.optional().describe("Merged over `containerd.config`.") }).optional(),
  sysctls: z
    .record(
      matching(/^[a-z]\w*([./][\w-]+)+$/, "a kernel parameter. Write it like vm.max_map_count"),
      matching(/^.+$/, "one line of text"),
    )
    .optional()
    .describe("Kernel parameters, set now and at every boot."),
  modules: z
    .array(matching(/^\w[\w-]*$/, "the name of a kernel module"))
    .optional()
    .describe("Kernel modules, loaded now and at every boot."),
  files: z
    .record(z.string(), section(fileKeys))
    .optional()
    .meta({ title: "map", description: "As [the top-level `files`](#filesname), without `roles` and `pools`." }),
};

export const pool = section(nodeKeys);
export type Pool = z.output<typeof pool>;
