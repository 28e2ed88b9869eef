import type { Job, StoredRows } from '../engine/job.js';
import { conformedArrow } from '../engine/values/conform-arrow.js';
import { arrowColumns, arrowFields, isArrow } from '../engine/values/from-arrow.js';
import type { ArrowRows } from '../engine/values/from-arrow.js';
import { ObjectColumns } from '../engine/values/from-objects.js';
import { inferFields } from '../engine/values/infer.js';
import type { ColumnValues } from '../engine/values/load.js';
import { physicalConverter } from '../engine/values/physical.js';
import type { Physical } from '../engine/values/physical.js';
import { hasCode, SiltError } from '../errors.js';
import { DEFAULT_KEY } from '../protocol/columns.js';
import { findField, sameType, structOf, typeName } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { named, ONE_ROW, project } from '../sql/plan.js';
import { defaultOf } from '../table/assignment.js';
import type { OperationContext } from '../table/context.js';
import { storeRows } from '../table/given-rows.js';
import type { GivenRows } from '../table/given-rows.js';
import { withTextIntervals } from './outcome.js';
import type { Cursor } from './results.js';
import { batchesOf, untilCancelled } from './row-batches.js';
import type { RowBatch } from './row-batches.js';
import { Rows } from './rows.js';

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

/** How many rows of a stream are looked at to find its columns. */
const SAMPLE_ROWS = 100_000;

/** Whether the rows can be read a second time, after a conflict. */
export function isReplayable(source: unknown): boolean {
  return Array.isArray(source) || isArrow(source);
}

async function defaultValue(context: OperationContext, field: Field): Promise<Physical> {
  if (!(DEFAULT_KEY in field.metadata)) return null;
  const [[value]] = (await context.job.rows(
    project(ONE_ROW, [named(field.name, await defaultOf(context, field))]),
  )) as [[unknown]];
  return physicalConverter(field.type, field.name)(value);
}

interface LoadOptions {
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
  /** One more column after the `fields` that are loaded, worked out from objects. Arrow rows lack it. */
  readonly extraColumn?: {
    readonly field: Field;
    valuesOf(rows: readonly Record<string, unknown>[], fields: readonly Field[]): Physical[];
  };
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

/** The columns that a source gives the engine, and how to get them from each of its batches. */
interface Intake {
  readonly fields: readonly Field[];
  columnsOf(batch: RowBatch): Iterable<readonly ColumnValues[]>;
}

function mixedBatches(first: string, later: string): SiltError {
  return new SiltError(
    'INVALID_ROWS',
    `Every batch of one write must be alike, but the first has ${first} and a later one ${later}.`,
  );
}

function arrowIntake({ schema }: ArrowRows, { known = [], keepsArrowTypes }: LoadOptions): Intake {
  const given = structOf(arrowFields(schema.fields));
  const { fields, conversions } = conformedArrow(given.fields, keepsArrowTypes ? [] : known);
  return {
    fields,
    columnsOf(batch) {
      if (!isArrow(batch)) throw mixedBatches('Arrow data', 'objects');
      const own = structOf(arrowFields(batch.schema.fields));
      if (!sameType(own, given))
        throw mixedBatches(`the Arrow schema ${typeName(given)}`, typeName(own));
      return arrowColumns(batch, conversions);
    },
  };
}

async function objectIntake(sample: readonly unknown[], options: LoadOptions): Promise<Intake> {
  const { context, known = [], extraColumn } = options;
  const sampled = fieldsFor(sample, options);
  const fields = sampled.length > 0 ? sampled : known;
  const objects = new ObjectColumns(
    fields,
    'any',
    context ? await Promise.all(fields.map((field) => defaultValue(context, field))) : [],
  );
  return {
    fields: extraColumn && fields.length > 0 ? [...fields, extraColumn.field] : fields,
    columnsOf(batch) {
      if (isArrow(batch)) throw mixedBatches('objects', 'Arrow data');
      const columns = objects.chunk(batch);
      if (extraColumn)
        columns.push(extraColumn.valuesOf(batch as Record<string, unknown>[], fields));
      return [columns];
    },
  };
}

async function withValues<T>(
  job: Job,
  source: unknown,
  options: LoadOptions,
  use: (rows: GivenRows) => Promise<T>,
): Promise<T> {
  const { signal } = job.options;
  const reading = batchesOf(source);
  const batches = untilCancelled(reading, signal);
  const ahead: RowBatch[] = [];
  const needsSample =
    options.allowsExtra ?? options.known?.some((field) => options.omissible?.(field));
  const sampleRows = !needsSample ? 1 : Array.isArray(source) ? Infinity : SAMPLE_ROWS;
  let seen = 0;
  try {
    for (let next; seen < sampleRows && !(next = await batches.next()).done;) {
      ahead.push(next.value);
      seen += isArrow(next.value) ? Infinity : next.value.length;
    }
    const intake = isArrow(ahead[0])
      ? arrowIntake(ahead[0], options)
      : await objectIntake(needsSample ? ahead.flat() : [], options);
    if (intake.fields.length === 0)
      throw new SiltError(
        'UNABLE_TO_INFER_SCHEMA',
        'There are no columns to infer a schema from. Give a schema.',
      );
    const columns = async function* (): AsyncGenerator<readonly ColumnValues[]> {
      for (const batch of ahead.splice(0)) yield* intake.columnsOf(batch);
      for await (const batch of batches) yield* intake.columnsOf(batch);
    };
    return await use({ fields: intake.fields, batches: columns() });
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

function withResult<T>(
  job: Job,
  cursor: Cursor,
  options: LoadOptions,
  use: (rows: GivenRows) => Promise<T>,
): Promise<T> {
  const { known = [], allowsExtra } = options;
  const { fields } = cursor;
  const query = cursor.planFor(job);
  // Rows that need no conversion stay in the engine.
  if (query && (known.length === 0 || sameType(structOf(fields), structOf(known))))
    return use({ fields, query });
  const extra = fields.filter(({ name }) => !findField(known, name) && allowsExtra?.(name));
  const typed = { ...options, known: [...known, ...extra.map(withTextIntervals)] };
  return withValues(job, cursor.batches(), typed, use);
}

/** Finds the columns of a caller's rows, and has `use` take the rows in. */
export async function withRows<T>(
  job: Job,
  source: unknown,
  options: LoadOptions,
  use: (rows: GivenRows) => Promise<T>,
): Promise<T> {
  if (!(source instanceof Rows)) return withValues(job, source, options, use);
  // Once the query is open, the outcome is the write's alone: neither fails for the other's sake.
  let using: Promise<T> | undefined;
  await source
    .whole((cursor) => Promise.allSettled([(using = withResult(job, cursor, options, use))]))
    .catch((error: unknown) => {
      if (!using) throw error;
    });
  return using!;
}

/** Hands a caller's rows to the engine. */
export function loadRows(job: Job, source: unknown, options: LoadOptions): Promise<StoredRows> {
  return withRows(job, source, options, (rows) => storeRows(job, rows));
}
