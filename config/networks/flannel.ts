import type { NetworkOptions } from "../schema/networks";
import { listOf, merge, type Tree, treeOf, valueAt } from "../text/tree";
import { containerOf, podOf, setVariables, upstreams } from "./edit";
import type { PodNetwork } from "./types";

/** By backend: the bytes that it adds to a packet, and its UDP port with the key that sets another. */
const TUNNELS: Record<string, { bytes: number; port: number; portKey: string } | undefined> = {
  vxlan: { bytes: 50, port: 8472, portKey: "Port" },
  wireguard: { bytes: 80, port: 51820, portKey: "ListenPort" },
};

const backendOf = ({ backend = "vxlan", config }: NetworkOptions): string =>
  String(valueAt(config, ["Backend", "Type"]) ?? backend);

export const flannel: PodNetwork = {
  versionFor: () => "0.28.11",
  source: (version) => `github.com/flannel-io/flannel/releases/download/v${version}/kube-flannel.yml`,
  adapt(objects, options, { podsCidr }) {
    const { mtu, config = {} } = options;
    const files = treeOf(upstreams(objects, "ConfigMap/kube-flannel-cfg").data);
    const edit = (file: string, change: (json: Tree) => Tree): void => {
      files[file] = `${JSON.stringify(change(JSON.parse(String(files[file])) as Tree), null, 2)}\n`;
    };
    const tunnel = TUNNELS[backendOf(options)];
    // flannel's own MTU is that of the wrapped packets.
    const Backend = { Type: backendOf(options), MTU: mtu && tunnel && mtu + tunnel.bytes };
    edit("net-conf.json", (json) => merge(json, { Network: podsCidr, Backend }, config));
    if (mtu) {
      const withMtu = (plugin: Tree): Tree =>
        plugin.type === "flannel" ? merge(plugin, { delegate: { mtu } }) : plugin;
      edit("cni-conf.json", (json) => ({ ...json, plugins: listOf(json.plugins).map(treeOf).map(withMtu) }));
    }
    const daemonSet = upstreams(objects, "DaemonSet/kube-flannel-ds");
    // flannel would take the interface of the default route, which need not have the listed address.
    setVariables(containerOf(daemonSet, "kube-flannel"), {
      FLANNELD_IFACE: { fieldRef: { fieldPath: "status.hostIP" } },
    });
    // A node needs its network whatever its taints.
    podOf(daemonSet).tolerations = [{ operator: "Exists" }];
  },
  transport: backendOf,
  daemonSet: "kube-flannel/kube-flannel-ds",
  cniFile: "10-flannel.conflist",
  firewall(options) {
    const tunnel = TUNNELS[backendOf(options)];
    return tunnel ? [`port=${Number(valueAt(options.config, ["Backend", tunnel.portKey]) ?? tunnel.port)}/udp`] : [];
  },
  devices: ["flannel"],
  unmanaged: ["flannel*", "cni0"],
  leaves: {
    links: ["flannel.1", "flannel-wg"],
    rules: ["FLANNEL-"],
    paths: ["/run/flannel", "/opt/cni/bin/flannel"],
  },
};
