/** Cuts items into batches, in order. Neighbours share one for as long as their weights fit in `capacity`. */
export function batchesOf<T>(
  items: readonly T[],
  weightOf: (item: T) => number,
  capacity = 1,
): T[][] {
  const batches: T[][] = [];
  let filled = 0;
  for (const item of items) {
    const weight = weightOf(item);
    if (batches.length === 0 || filled + weight > capacity) {
      batches.push([]);
      filled = 0;
    }
    batches.at(-1)!.push(item);
    filled += weight;
  }
  return batches;
}
