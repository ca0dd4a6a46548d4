/** Beyond this, only the given order is tried. */
const MOST = 6;

/** Every order of the items. 900f96c's digests depend on the order in which the list had its registries at the time. */
export function orderings<T>(items: readonly T[]): (readonly T[])[] {
  if (items.length < 2 || items.length > MOST) return [items];
  return items.flatMap((item, index) => orderings(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}
