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
