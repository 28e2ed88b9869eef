/**
 * Maps with at most `limit` calls under way. After a failure it starts no more, and waits for
 * those under way before it throws, so that the caller can clean up safely.
 */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  limit: number,
  map: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  const failures: unknown[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      try {
        results[index] = await map(items[index]!, index);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failures.length > 0) throw failures[0];
  return results;
}

type Tasks<T extends unknown[]> = { [K in keyof T]: () => Promise<T[K]> };

/** Runs tasks at once if they may `overlap`, and otherwise in turn. A failure waits for those under way. */
export function runTasks<T extends unknown[]>(
  { overlap }: { readonly overlap: boolean },
  ...tasks: Tasks<T>
): Promise<T> {
  return mapConcurrently(tasks, overlap ? tasks.length : 1, (task) => task()) as Promise<T>;
}

/** How many storage requests one operation keeps under way. */
export const PARALLEL_REQUESTS = 16;
