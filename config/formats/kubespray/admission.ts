/** Kubespray's admission plugins. It writes a file for each, and here they share one. */
import { dump } from "js-yaml";
import { minorOf } from "../../releases/versions";
import { listOf, merge, type Tree, valueAt } from "../../text/tree";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { valueOf } from "../values";
import type { Read } from "./settings";

const FILE = "/etc/kubernetes/admission-controls.yaml";

function podSecurity(draft: Draft, read: Read): Tree | undefined {
  if (!valueOf(draft, read("kube_pod_security_use_default"), "flag")) return undefined;
  const levels = Object.entries({ enforce: "baseline", audit: "restricted", warn: "restricted" }).map(
    ([mode, usual]) => ({
      [mode]: valueOf(draft, read(`kube_pod_security_default_${mode}`), "text") ?? usual,
      [`${mode}-version`]: valueOf(draft, read(`kube_pod_security_default_${mode}_version`), "text"),
    }),
  );
  const exempt = (what: string): unknown => valueOf(draft, read(`kube_pod_security_exemptions_${what}`), "list");
  const isBeta = minorOf(String(valueAt(draft.settings, ["kubernetes", "version"]))) < 25;
  return {
    apiVersion: `pod-security.admission.config.k8s.io/${isBeta ? "v1beta1" : "v1"}`,
    kind: "PodSecurityConfiguration",
    defaults: merge(...levels),
    exemptions: merge({
      usernames: exempt("usernames"),
      runtimeClasses: exempt("runtime_class_names"),
      // kube-proxy and the check of pod traffic run there.
      namespaces: [...new Set(["kube-system", ...listOf(exempt("namespaces"))])],
    }),
  };
}

function eventRateLimit(draft: Draft, read: Read): Tree | undefined {
  const limits = read("kube_apiserver_admission_event_rate_limits")
    .entries()
    .map(([, limit]) => {
      const [qps, burst, cacheSize] = ["qps", "burst", "cache_size"].map((key) =>
        valueOf(draft, limit.get(key), "number"),
      );
      return merge({ type: limit.get("type").text(), qps, burst, cacheSize });
    });
  if (limits.length === 0) return undefined;
  return { apiVersion: "eventratelimit.admission.k8s.io/v1alpha1", kind: "Configuration", limits };
}

const CONFIGURED = new Map([
  ["EventRateLimit", eventRateLimit],
  ["PodSecurity", podSecurity],
]);
/** The API server does not start with one of these unless it is configured. */
const NEED_CONFIGURATION = ["EventRateLimit", "ImagePolicyWebhook"];

export function carryAdmission(
  draft: Draft,
  read: Read,
  setFlag: (flag: string, value: string, from: Entry) => void,
): void {
  const [enabled, hasFile] = [
    read("kube_apiserver_enable_admission_plugins"),
    read("kube_apiserver_admission_control_config_file"),
  ];
  const names = listOf(valueOf(draft, enabled, "list")).map(String);
  const plugins = (valueOf(draft, hasFile, "flag") ? names : []).flatMap((name) => {
    const configuration = CONFIGURED.get(name)?.(draft, read);
    return configuration ? [{ name, configuration }] : [];
  });
  const lacking = names.filter(
    (name) => NEED_CONFIGURATION.includes(name) && !plugins.some((each) => each.name === name),
  );
  for (const name of lacking)
    draft.warn(enabled.place, `${name} is not honoured, since Muster has no configuration for it.`);
  if (names.length === 0) return;
  // The flag replaces kubeadm's own, which has NodeRestriction.
  const kept = new Set(["NodeRestriction", ...names.filter((name) => !lacking.includes(name))]);
  setFlag("enable-admission-plugins", [...kept].join(","), enabled);
  if (plugins.length === 0) return;
  const content = dump({ apiVersion: "apiserver.config.k8s.io/v1", kind: "AdmissionConfiguration", plugins });
  draft.set(["files", FILE], { content, roles: ["control-plane"] }, hasFile.place);
  setFlag("admission-control-config-file", FILE, hasFile);
}
