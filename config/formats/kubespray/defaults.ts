/** Which of Kubespray's variables change nothing: those at their default, and those of a part that is not chosen. */
import { createHash } from "node:crypto";
import { Entry } from "../entry";
import { DEFAULT_VALUES } from "./default-values";

const LINES = DEFAULT_VALUES.trim().split("\n");
const DEFAULTS = new Set(LINES);
const OFF_BY_DEFAULT = new Set(LINES.flatMap((line) => /^(\w+)=false$/.exec(line)?.[1] ?? []));
const LONGEST = 60;

/** Lists and maps as JSON, and booleans in one spelling. */
function spelled(value: unknown): string {
  const text =
    typeof value === "object"
      ? JSON.stringify(value)
      : String(value)
          .replace(/^(true|yes|on)$/i, "true")
          .replace(/^(false|no|off)$/i, "false");
  if (text.length <= LONGEST && !/\{[{%]|[`\\\n]|\$\{/.test(text)) return text;
  return `#${createHash("sha256").update(text.replace(/\s/g, "")).digest("hex").slice(0, 8)}`;
}

export function isDefault(name: string, value: unknown): boolean {
  return DEFAULTS.has(`${name}=${spelled(value)}`);
}

/** The variables of each choice start with its name. */
const CHOICES: readonly (readonly [variable: string, usual: string, prefixes: RegExp])[] = [
  ["kube_network_plugin", "calico", /^(calico|canal|cilium|custom_cni|flannel|kube_ovn|kube_router|macvlan|weave)_/],
  ["container_manager", "containerd", /^(docker|crio)_(?!image_repo$)/],
];

/** The parts whose switch is not PREFIX_enabled. */
const SWITCHES: readonly (readonly [RegExp, ...string[]])[] = [
  [/^kube_oidc_(?!auth$)/, "kube_oidc_auth"],
  [/^audit_webhook_/, "kubernetes_audit_webhook"],
  [/^audit_/, "kubernetes_audit", "kubernetes_audit_webhook"],
  [/^kube_(encryption_|encrypt_token$)/, "kube_encrypt_secret_data"],
  [/^kube_webhook_token_auth_/, "kube_webhook_token_auth"],
  [/^kube_webhook_authorization_/, "kube_webhook_authorization"],
  [/^kube_pod_security_(default|exemptions)_/, "kube_pod_security_use_default"],
  [/^nodelocaldns_/, "enable_nodelocaldns"],
  [/^coredns_k8s_external_/, "enable_coredns_k8s_external"],
  [/^multus_/, "kube_network_plugin_multus"],
  [/^auto_renew_certificates_/, "auto_renew_certificates"],
  [/^kube_\w+_ipv6$/, "ipv6_stack", "enable_dual_stack_networks"],
];

/** `valuesOf` gives the values that a variable has anywhere in the inventory. */
export function isUnchosen(name: string, valuesOf: (name: string) => readonly Entry[]): boolean {
  const isOff = (variable: string): boolean => {
    const values = valuesOf(variable);
    if (values.length === 0) return !isDefault(variable, true);
    return values.every(({ value, place }) => new Entry(value, place).flag() === false);
  };
  const isOfAnother = CHOICES.some(([variable, usual, prefixes]) => {
    const chosen = valuesOf(variable).map(({ value }) => String(value).replace("-", "_"));
    const [, owner] = prefixes.exec(name) ?? [];
    const isChosen = (each: string): boolean => each === owner || each.includes("{{");
    return (
      owner !== undefined &&
      !name.endsWith("_deploy_additionally") &&
      !(chosen.length > 0 ? chosen : [usual]).some(isChosen)
    );
  });
  const words = name.split("_", 8);
  // runc runs whatever its switch says.
  const own = words
    .map((_, count) => [...words.slice(0, count + 1), "enabled"].join("_"))
    .filter(
      (each) => each !== name && each !== "runc_enabled" && (OFF_BY_DEFAULT.has(each) || valuesOf(each).length > 0),
    );
  return isOfAnother || own.some(isOff) || SWITCHES.some(([pattern, ...any]) => pattern.test(name) && any.every(isOff));
}
