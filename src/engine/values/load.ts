import { setImmediate as nextTurn } from 'node:timers/promises';
import { STRING } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import { castSql } from '../emit/casts.js';
import { sqlType } from '../emit/quote.js';
import { duckdb } from '../engine.js';
import { translateError } from '../errors.js';
import { storedRows } from '../job.js';
import type { Job, StoredRows } from '../job.js';
import { mapLeafTypes } from './decode.js';
import { writeVector } from './encode.js';
import type { VectorValues } from './packed.js';

/** One column's values, such as an array of them, which can be taken some rows at a time. */
export interface ColumnValues {
  readonly length: number;
  slice(start: number, end: number): VectorValues;
}

/** The most that the engine takes at once. */
export const CHUNK_ROWS = 2048;

/** Each batch is a list of columns. */
export type ColumnBatches =
  Iterable<readonly ColumnValues[]> | AsyncIterable<readonly ColumnValues[]>;

/** The rows of some batches, up to `size` at a time. */
export async function* slicesOf(
  job: Job,
  batches: ColumnBatches,
  size = CHUNK_ROWS,
): AsyncGenerator<{ columns: VectorValues[]; rowCount: number }> {
  for await (const columns of batches) {
    const { length } = columns[0]!;
    for (let start = 0; start < length; start += size) {
      job.throwIfCancelled();
      const end = Math.min(start + size, length);
      yield { columns: columns.map((values) => values.slice(start, end)), rowCount: end - start };
      // A source that never waits would keep timers, signals and other callers from running.
      await nextTurn();
    }
  }
}

/** Hands rows to the engine. Their columns are in the order of `attributes`. */
export async function loadColumns(
  job: Job,
  attributes: readonly Attribute[],
  batches: ColumnBatches,
): Promise<StoredRows> {
  const api = duckdb();
  const table = job.temporaryTable();
  // A variant arrives as JSON text.
  const stagedTypes = attributes.map(({ type }) =>
    mapLeafTypes(type, (leaf) => (leaf.kind === 'variant' ? STRING : leaf)),
  );
  await job.query(
    `CREATE TABLE ${table} (${stagedTypes.map((type, index) => `p${index} ${sqlType(type)}`).join(', ')})`,
  );
  const connection = await job.engine.connect();
  const appender = api.appender_create(connection, null, table);
  const logicalTypes = attributes.map((_, index) => api.appender_column_type(appender, index));
  const chunk = api.create_data_chunk(logicalTypes);
  const translating = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      throw translateError(error);
    }
  };
  let rowCount = 0;
  try {
    for await (const slice of slicesOf(job, batches)) {
      api.data_chunk_reset(chunk);
      api.data_chunk_set_size(chunk, slice.rowCount);
      slice.columns.forEach((values, index) =>
        writeVector(api.data_chunk_get_vector(chunk, index), attributes[index]!.type, values),
      );
      translating(() => api.append_data_chunk(appender, chunk));
      rowCount += slice.rowCount;
    }
  } finally {
    translating(() => api.appender_close_sync(appender));
    job.engine.recycle(connection);
  }
  const columns = attributes.map(
    ({ type }, index) =>
      `${castSql(`p${index}`, stagedTypes[index]!, type, 'json', 'UTC')} AS p${index}`,
  );
  return storedRows(`(SELECT ${columns.join(', ')} FROM ${table})`, attributes, rowCount);
}
