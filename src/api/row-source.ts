import type { Job, StoredRows } from '../engine/job.js';
import { conformedArrow } from '../engine/values/conform-arrow.js';
import { arrowColumns, arrowFields, isArrow } from '../engine/values/from-arrow.js';
import type { ArrowRows } from '../engine/values/from-arrow.js';
import { inferFields } from '../engine/values/infer.js';
import { loadColumns } from '../engine/values/load.js';
import type { ColumnValues } from '../engine/values/load.js';
import { isRecord, memberConverter, physicalConverter } from '../engine/values/physical.js';
import type { Physical } from '../engine/values/physical.js';
import { hasCode, messageOf, SiltError, throwIfCancelled } from '../errors.js';
import { DEFAULT_KEY } from '../protocol/columns.js';
import { sameType, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { attributesFor } from '../sql/expression.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import { defaultOf } from '../table/assignment.js';
import type { OperationContext } from '../table/context.js';

type Loosened<V> = V extends bigint
  ? bigint | number
  : V extends string
    ? string extends V
      ? string | number | Date
      : V
    : V;

/** A row to write. A BIGINT or DECIMAL may also be a `number`, and a date or time a `Date`. */
export type RowInput<T> = {
  readonly [K in keyof T]?: Loosened<T[K]> | (string extends keyof T ? unknown : null);
};

type Batch<T> = RowInput<T> | readonly RowInput<T>[] | ArrowRows;

/** Objects, Arrow data, or any iterable of objects, of arrays of them or of Arrow batches. */
export type RowSource<T> = ArrowRows | Iterable<Batch<T>> | AsyncIterable<Batch<T>>;

const BATCH_ROWS = 2048;
/** How many rows of a stream are looked at to find its columns. */
const SAMPLE_ROWS = 100_000;

/** Whether the rows can be read a second time, after a conflict. */
export function isReplayable(source: unknown): boolean {
  return Array.isArray(source) || isArrow(source);
}

/** A generator may fill and yield one object again and again, while its rows wait to be converted. */
function asItIsNow(item: unknown): unknown {
  if (Array.isArray(item)) return item.map(asItIsNow);
  if (item instanceof Date) return new Date(item);
  if (item instanceof Uint8Array) return new Uint8Array(item);
  if (item instanceof Map)
    return new Map(Array.from(item, (entry) => asItIsNow(entry) as [unknown, unknown]));
  if (!isRecord(item) || isArrow(item)) return item;
  const copy = { ...item };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = asItIsNow(copy[key]);
  return copy;
}

async function* batchesOf(source: unknown): AsyncGenerator<unknown[] | ArrowRows> {
  if (isArrow(source)) return yield source;
  if (
    typeof source !== 'object' ||
    source === null ||
    !(Symbol.iterator in source || Symbol.asyncIterator in source)
  ) {
    throw new SiltError(
      'INVALID_ROWS',
      'Rows must be an array or iterable of objects, or Arrow data. Put a single row in an array.',
    );
  }
  let pending: unknown[] = [];
  const add = (item: unknown): void => {
    for (const row of Array.isArray(item) ? item : [item]) pending.push(row);
  };
  // Awaiting each item of a plain iterable would cost more than converting it.
  const items =
    Symbol.asyncIterator in source
      ? (source as AsyncIterable<unknown>)
      : inGroups(source as Iterable<unknown>, Array.isArray(source) ? (item) => item : asItIsNow);
  try {
    for await (const item of items) {
      if (isArrow(item)) yield item;
      else add(Symbol.asyncIterator in source ? asItIsNow(item) : item);
      if (pending.length >= BATCH_ROWS) {
        yield pending;
        pending = [];
      }
    }
  } catch (cause) {
    throw cause instanceof SiltError
      ? cause
      : new SiltError('ROW_SOURCE_FAILED', `The rows could not be read: ${messageOf(cause)}`, {
          cause,
        });
  }
  if (pending.length > 0) yield pending;
}

/** Stops at `signal` even while the source waits. */
function untilCancelled<T>(
  items: AsyncGenerator<T>,
  signal: AbortSignal | undefined,
): AsyncIterableIterator<T> {
  if (!signal) return items;
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      throwIfCancelled(signal);
      let stop!: () => void;
      const stopped = new Promise<undefined>((resolve) => (stop = () => resolve(undefined)));
      signal.addEventListener('abort', stop);
      const result = await Promise.race([items.next(), stopped]).finally(() =>
        signal.removeEventListener('abort', stop),
      );
      throwIfCancelled(signal);
      return result!;
    },
  };
}

function* inGroups(items: Iterable<unknown>, keep: (item: unknown) => unknown): Generator<unknown> {
  let group: unknown[] = [];
  for (const given of items) {
    const item = keep(given);
    if (Array.isArray(item) || isArrow(item)) {
      yield group.splice(0);
      yield item;
    } else if (group.push(item) === BATCH_ROWS) {
      yield group;
      group = [];
    }
  }
  yield group;
}

/**
 * Checks rows against fields, and gives their columns. Row numbers in errors count on across calls.
 * `defaults` has, by position, the values for keys that a row leaves out.
 */
export function columnConverter(
  fields: readonly Field[],
  defaults: readonly Physical[] = [],
): (rows: readonly unknown[]) => Physical[][] {
  const convert = memberConverter(fields);
  let rowNumber = 0;
  return (rows) => {
    const columns = fields.map((_, index) =>
      new Array<Physical>(rows.length).fill(defaults[index] ?? null),
    );
    let row = 0;
    const store = (index: number, member: Physical): void => void (columns[index]![row] = member);
    try {
      for (; row < rows.length; row++) {
        const record = rows[row];
        rowNumber++;
        if (!isRecord(record))
          throw new SiltError('INVALID_ROWS', `A row must be an object, not ${String(record)}.`);
        convert(record, store);
      }
    } catch (error) {
      if (error instanceof SiltError) error.message = `Row ${rowNumber}: ${error.message}`;
      throw error;
    }
    return columns;
  };
}

async function defaultValue(context: OperationContext, field: Field): Promise<Physical> {
  if (!(DEFAULT_KEY in field.metadata)) return null;
  const [[value]] = (await context.job.rows(
    project(ONE_ROW, [named(field.name, await defaultOf(context, field))]),
  )) as [[unknown]];
  return physicalConverter(field.type, field.name)(value);
}

export interface LoadOptions {
  /** Works out the defaults of `known` columns. */
  readonly context?: OperationContext;
  /** The table's columns, whose types the rows' values must fit. */
  readonly known?: readonly Field[];
  /** Admits a key that is not among them, as a column whose type is inferred. */
  readonly allowsExtra?: (name: string) => boolean;
  /** Leaves Arrow's columns as they are, so that the table's types can widen to theirs. */
  readonly keepsArrowTypes?: boolean;
  /** Leaves out a known column that the rows do not mention, so that the writer can fill it. */
  readonly omissible?: (field: Field) => boolean;
}

function fieldsFor(
  sample: readonly unknown[],
  { known = [], allowsExtra, omissible }: LoadOptions,
): readonly Field[] {
  if (sample.length === 0) return known;
  const seen = new Map(inferFields(sample, known).map((field) => [field.name, field]));
  const kept = known.flatMap((field) => {
    const found = seen.get(field.name);
    seen.delete(field.name);
    if (!found) return omissible?.(field) ? [] : field;
    return allowsExtra?.(field.name) ? found : field;
  });
  return [...kept, ...[...seen.values()].filter(({ name }) => allowsExtra?.(name))];
}

/** Hands a caller's rows to the engine. */
export async function loadRows(
  job: Job,
  source: unknown,
  options: LoadOptions,
): Promise<StoredRows> {
  const { signal } = job.options;
  const reading = batchesOf(source);
  const batches = untilCancelled(reading, signal);
  const ahead: (unknown[] | ArrowRows)[] = [];
  const needsSample =
    options.allowsExtra ?? options.known?.some((field) => options.omissible?.(field));
  const sampleRows = !needsSample ? 1 : Array.isArray(source) ? Infinity : SAMPLE_ROWS;
  let seen = 0;
  for (let next; seen < sampleRows && !(next = await batches.next()).done;) {
    ahead.push(next.value);
    seen += isArrow(next.value) ? Infinity : next.value.length;
  }
  const [first] = ahead;
  try {
    const given = isArrow(first) ? arrowFields(first.schema.fields) : [];
    const arrow = conformedArrow(given, options.keepsArrowTypes ? [] : (options.known ?? []));
    const sampled = isArrow(first)
      ? arrow.fields
      : fieldsFor(needsSample ? ahead.flat() : [], options);
    const fields = sampled.length > 0 ? sampled : (options.known ?? []);
    if (fields.length === 0)
      throw new SiltError(
        'CANNOT_INFER_SCHEMA',
        'There are no columns to infer a schema from. Give a schema.',
      );
    const { context } = options;
    const defaults =
      !context || isArrow(first)
        ? []
        : await Promise.all(fields.map((field) => defaultValue(context, field)));
    const convert = columnConverter(fields, defaults);
    const columnsOf = function* (batch: unknown[] | ArrowRows): Generator<readonly ColumnValues[]> {
      if (!isArrow(batch)) return yield convert(batch);
      if (!sameType(structOf(arrowFields(batch.schema.fields)), structOf(given)))
        throw new SiltError(
          'INVALID_ROWS',
          'Every batch of one write must have the same Arrow schema.',
        );
      for (const columns of arrowColumns(batch)) yield arrow.conform(columns);
    };
    return await loadColumns(
      job,
      attributesFor(fields),
      (async function* () {
        for (const batch of ahead.splice(0)) yield* columnsOf(batch);
        for await (const batch of batches) yield* columnsOf(batch);
      })(),
    );
  } catch (error) {
    if (needsSample && seen >= sampleRows && hasCode(error, 'DELTA_METADATA_MISMATCH'))
      (error as SiltError).message +=
        ` The first ${SAMPLE_ROWS} rows of a stream decide its columns, so give the key in one of them, if only as null.`;
    throw error;
  } finally {
    const closing = reading.return(undefined);
    // A source that is waiting closes only when it next gives a row.
    if (signal?.aborted) closing.catch(() => undefined);
    else await closing;
  }
}
