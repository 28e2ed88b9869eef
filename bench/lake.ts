import path from 'node:path';
import { Lakehouse } from '../src/index.js';
import type { OpenOptions } from '../src/index.js';

/** The SQL name of a table in a trial's folder. */
export function tableAt(folder: string, name: string): string {
  return `delta.\`${path.join(folder, name)}\``;
}

/** Runs `work` with the engine loaded, as Python has its modules imported, but no table open. */
export async function withLake<T>(
  folder: string,
  work: (lake: Lakehouse) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  const lake = await Lakehouse.open(path.join(folder, 'warehouse'), options);
  try {
    await lake.sql('SELECT max(id) FROM range(10)');
    return await work(lake);
  } finally {
    await lake.close();
  }
}
