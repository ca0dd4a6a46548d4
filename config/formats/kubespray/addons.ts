/** Kubespray's switches for add-ons, from the third reading on. */
import type { Path } from "../../text/tree";
import { LOCAL_PATH, setLocalStorage, STORAGE_CLASS } from "../applications/local-path";
import type { Draft } from "../draft";
import { setValue, valueOf } from "../values";
import { carryMetalLb } from "./metallb";
import type { Read } from "./settings";

const METRICS_SERVER: Path = ["kubernetes", "addons", "metricsServer"];
/** Muster has no add-on for these, and each has a chart. */
const CHARTS = ["argocd", "cert_manager", "ingress_alb", "ingress_nginx", "node_feature_discovery"];

export function carryAddons(draft: Draft, read: Read): void {
  const [metrics, storage] = [read("metrics_server_enabled"), read("local_path_provisioner_enabled")];
  if (valueOf(draft, metrics, "flag")) {
    draft.set(METRICS_SERVER, true, metrics.place);
    carryMetricsServer(draft, read);
  }
  if (valueOf(draft, storage, "flag")) {
    draft.set(LOCAL_PATH, true, storage.place);
    carryLocalPath(draft, read);
  }
  carryMetalLb(draft, read);
  for (const entry of CHARTS.map((name) => read(`${name}_enabled`))) {
    if (valueOf(draft, entry, "flag"))
      draft.warn(entry.place, "is not honoured. List its chart under kubernetes.charts in the stack's config.");
  }
}

function carryMetricsServer(draft: Draft, read: Read): void {
  const values = [...METRICS_SERVER, "values"];
  const option = (name: string): ReturnType<Read> => read(`metrics_server_${name}`);
  setValue(draft, [...values, "replicas"], option("replicas"), "number", 1);
  setValue(draft, [...values, "containerPort"], option("container_port"), "number", 10250);
  setValue(draft, [...values, "hostNetwork", "enabled"], option("host_network"), "flag", false);
  setValue(draft, [...values, "nodeSelector"], option("nodeselector"), "map");
  setValue(draft, [...values, "affinity"], option("extra_affinity"), "map");
  for (const item of option("extra_tolerations").items())
    draft.append([...values, "tolerations"], valueOf(draft, item, "map"), item.place);
  for (const bound of ["requests", "limits"]) {
    for (const what of ["cpu", "memory"])
      setValue(draft, [...values, "resources", bound, what], option(`${bound}_${what}`), "text");
  }
  const flags = { metric_resolution: ["text", "15s"], kubelet_insecure_tls: ["flag", true] } as const;
  for (const [name, [kind, usual]] of Object.entries(flags)) {
    const entry = option(name);
    const value = valueOf(draft, entry, kind) ?? usual;
    if (value !== usual)
      draft.append([...values, "args"], `--${name.replaceAll("_", "-")}=${String(value)}`, entry.place);
  }
  // A second such flag would only add to Muster's list.
  const types = option("kubelet_preferred_address_types");
  if (!(types.text() ?? "InternalIP").startsWith("InternalIP"))
    draft.warn(types.place, "is not honoured. metrics-server reaches each kubelet at its InternalIP.");
}

function carryLocalPath(draft: Draft, read: Read): void {
  const option = (name: string): ReturnType<Read> => read(`local_path_provisioner_${name}`);
  setValue(draft, [...STORAGE_CLASS, "name"], option("storage_class"), "text", "local-path");
  setValue(draft, [...STORAGE_CLASS, "reclaimPolicy"], option("reclaim_policy"), "text", "Delete");
  setLocalStorage(draft, option("claim_root"), option("is_default_storageclass"));
}
