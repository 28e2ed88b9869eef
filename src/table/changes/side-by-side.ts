/** Like `Promise.all`, but a failure waits for the other work, which may still be writing files that must be cleaned up. */
export async function sideBySide<T extends unknown[]>(
  ...work: { [K in keyof T]: Promise<T[K]> }
): Promise<T> {
  await Promise.allSettled(work);
  return Promise.all(work) as Promise<T>;
}
