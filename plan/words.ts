type Named = string | { readonly name: string } | { readonly host: { readonly name: string } };

export function namesOf(items: readonly Named[]): string[] {
  return items.map((item) => (typeof item === "string" ? item : "host" in item ? item.host.name : item.name));
}

export function nameList(items: readonly Named[]): string {
  return namesOf(items).join(", ");
}

/** Verbs with their objects, such as "join n4, n5; reset n2". A verb with none is left out. */
export function sentence(clauses: Readonly<Record<string, readonly Named[]>>): string {
  return Object.entries(clauses)
    .flatMap(([verb, items]) => (items.length > 0 ? [`${verb} ${nameList(items)}`] : []))
    .join("; ");
}

/** Phases overlap, so each gets the time since the one that ended before it. Those under a second are left out. */
export function timeLine(ends: readonly (readonly [phase: string, seconds: number])[]): string {
  const inOrder = ends.toSorted(([, a], [, b]) => a - b);
  const spent = new Map<string, number>();
  inOrder.forEach(([phase, end], i) => spent.set(phase, (spent.get(phase) ?? 0) + end - (inOrder[i - 1]?.[1] ?? 0)));
  const parts = [...spent].flatMap(([phase, seconds]) => (seconds < 1 ? [] : [`${phase} ${Math.round(seconds)} s`]));
  return `Time: ${Math.round(inOrder.at(-1)?.[1] ?? 0)} s${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
}
