/** MetalLB's pools, which become the one pool that Muster announces on layer 2. */
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { valueOf } from "../values";
import type { Read } from "./settings";

const NO_BGP = "Muster's MetalLB speaks no BGP. For that, list its chart under kubernetes.charts.";

interface Pool {
  readonly ranges: Entry;
  readonly autoAssign: Entry;
  readonly isLayer2: boolean;
}

export function carryMetalLb(draft: Draft, read: Read): void {
  const enabled = read("metallb_enabled");
  if (!valueOf(draft, enabled, "flag")) return;
  const speaker = read("metallb_speaker_enabled");
  if (valueOf(draft, speaker, "flag") === false)
    return draft.warn(enabled.place, `is not honoured without metallb_speaker_enabled. ${NO_BGP}`);
  const config = read("metallb_config");
  const pools = config.get("address_pools").isBlank ? olderPools(read) : poolsIn(config);
  for (const bgp of [config.get("layer3"), read("metallb_peers")]) {
    if (bgp.items().length > 0) draft.warn(bgp.place, `is not honoured. ${NO_BGP}`);
    bgp.take();
  }
  const ranges = pools.flatMap((pool) => usableRanges(draft, pool));
  for (const range of ranges)
    draft.append(["kubernetes", "addons", "loadBalancer", "addresses"], range.take(), range.place);
  if (ranges.length > 0) return draft.noteAsNew(enabled.place);
  const remedy = "Add one, or set kubernetes.addons.loadBalancer.addresses in the stack's config.";
  draft.warn(enabled.place, `is not honoured without a pool of addresses for layer 2. ${remedy}`);
}

function poolsIn(config: Entry): Pool[] {
  const announced = new Set(
    config
      .get("layer2")
      .items()
      .map((name) => name.text()),
  );
  return config
    .get("address_pools")
    .entries()
    .map(([name, pool]) => poolOf(pool, announced.has(name)));
}

/** As Kubespray 2.20 has them. */
function olderPools(read: Read): Pool[] {
  const isLayer2 = (protocol: Entry): boolean => (protocol.text() ?? "layer2") === "layer2";
  const more = read("metallb_additional_address_pools").entries();
  return [
    {
      ranges: read("metallb_ip_range"),
      autoAssign: read("metallb_auto_assign"),
      isLayer2: isLayer2(read("metallb_protocol")),
    },
    ...more.map(([, pool]) => poolOf(pool, isLayer2(pool.get("protocol")))),
  ];
}

function poolOf(pool: Entry, isLayer2: boolean): Pool {
  return { ranges: pool.get("ip_range"), autoAssign: pool.get("auto_assign"), isLayer2 };
}

function usableRanges(draft: Draft, { ranges, autoAssign, isLayer2 }: Pool): Entry[] {
  const isReserved = valueOf(draft, autoAssign, "flag") === false;
  ranges.take();
  return ranges.items().filter((range) => {
    const cause =
      (!isLayer2 && `its pool is not announced on layer 2. ${NO_BGP}`) ||
      (isReserved && "its pool has auto_assign off, and Muster's one pool gives any address to any Service.") ||
      (typeof range.value === "string" && range.value.includes(":") && "Muster builds IPv4 clusters.");
    if (cause) draft.warn(range.place, `is not honoured, since ${cause}`);
    return !cause;
  });
}
