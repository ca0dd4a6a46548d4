/** What in a host's network would keep its pods from working. */
import { normalRange, overlap, prefixOf } from "../../../config/addresses";
import { builtInNetwork, NETWORKS } from "../../../config/networks";
import type { HostSpec, Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import type { HostFacts } from "../../../survey/host/facts";
import { addressFaults } from "../../membership/host-checks";
import { resolverFaults } from "./resolver";

const BUILT_IN_DEVICES = Object.values(NETWORKS).flatMap(({ devices }) => devices);
/** The routes of a pod network lie in the pod range by design. */
const POD_DEVICES = new RegExp(`^(cni\\d|cilium|kube-|weave|\\*$|${BUILT_IN_DEVICES.join("|")})`);

export function* networkFaults(host: HostSpec, facts: HostFacts, spec: Spec): Generator<string> {
  yield* addressFaults(host, facts.addresses);
  yield* routeFaults(facts, spec);
  yield* resolverFaults(host, facts, spec);
  const { name, cniFile = "" } = builtInNetwork(spec.kubernetes.network) ?? {};
  for (const file of facts.cniFiles.filter((each) => /\.(conf|conflist|json)$/.test(each) && each < cniFile)) {
    yield `/etc/cni/net.d/${printable(file)} belongs to another pod network, and containerd would take it in place of ${name}'s. Move it away.`;
  }
}

function* routeFaults(facts: HostFacts, { kubernetes }: Spec): Generator<string> {
  const { routes, addresses, hasRoutingTables, hasKubeletConf } = facts;
  const { podsCidr, servicesCidr, network, kubeadm } = kubernetes;
  // A pod network with no tunnel routes each node's part of the range through the host's own device.
  const isOfPods = (range: string): boolean => overlap(range, podsCidr) && prefixOf(range) > prefixOf(podsCidr);
  // Routes as wide as half the internet are default routes, as VPNs write them.
  const narrow = routes.filter(({ range, device }) => prefixOf(range) > 1 && !POD_DEVICES.test(device));
  const isForServices = (range: string): boolean =>
    range === normalRange(servicesCidr) && !addresses.some((address) => overlap(range, address));
  for (const key of ["podsCidr", "servicesCidr"] as const) {
    const route = narrow.find(
      ({ range }) => overlap(range, kubernetes[key]) && !isForServices(range) && !(hasKubeletConf && isOfPods(range)),
    );
    if (route) {
      const orDelete = isOfPods(route.range) ? ", or delete the route if a former pod network left it" : "";
      yield `its route ${route.range} on ${route.device} overlaps kubernetes.${key} ${kubernetes[key]}. Choose another range${orDelete}.`;
    }
  }
  // The kernel needs a route before kube-proxy's rules can redirect a packet. IPVS gives the host those addresses.
  const mayLackRoute =
    routes.length > 0 && !hasRoutingTables && builtInNetwork(network) && kubeadm.kubeProxy.mode !== "ipvs";
  if (mayLackRoute && !routes.some(({ range }) => overlap(range, servicesCidr))) {
    yield `no route covers the service range ${servicesCidr}, so it could reach no Service. Give it a default route, or a route for that range on the interface of its internal address.`;
  }
}
