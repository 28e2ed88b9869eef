// Spark's rows pass through the engine, and so come out as the same values as local ones.
import { tableFromIPC } from 'apache-arrow';
import { Job } from '../../engine/job.js';
import { arrowColumns, arrowFields } from '../../engine/values/from-arrow.js';
import { loadColumns } from '../../engine/values/load.js';
import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { attributesFor } from '../../sql/expression.js';
import { nameText, stringText } from '../../sql/quote.js';
import { NO_RESULT, withTextIntervals } from '../outcome.js';
import type { HeldRows, Outcome, ResultPart } from '../outcome.js';
import type { WireType } from './messages.js';
import type { SparkSession } from './spark-session.js';

function fieldsOf({ struct }: WireType): Field[] {
  return struct!.fields.map(({ name = '', type }) => types.field(name, typeOf(type)));
}

function typeOf(wire: WireType): DataType {
  const { kind, decimal, array, map, yearMonthInterval: months, dayTimeInterval: micros } = wire;
  const unit = (index: number): types.IntervalUnit => types.INTERVAL_UNITS[index]!;
  const fromDays = types.INTERVAL_UNITS.indexOf('day');
  if (decimal) return types.decimal(decimal.precision ?? 10, decimal.scale ?? 0);
  if (array) return types.arrayOf(typeOf(array.element));
  if (map) return types.mapOf(typeOf(map.key), typeOf(map.value));
  if (months) return types.interval(unit(months.from ?? 0), unit(months.to ?? 1));
  if (micros)
    return types.interval(unit(fromDays + (micros.from ?? 0)), unit(fromDays + (micros.to ?? 3)));
  if (kind === 'struct') return types.structOf(fieldsOf(wire));
  if (kind === 'char' || kind === 'varchar') return types.STRING;
  if (kind && kind !== 'calendarInterval') return { kind } as DataType;
  throw new SiltError(
    'UNSUPPORTED_DATATYPE',
    'The result has a column of a type that only Spark has, such as TIME or GEOMETRY. Cast it to STRING.',
  );
}

const travelsAsText = (type: DataType): boolean =>
  type.kind === 'variant' || types.isInterval(type);

/** An expression for `value` with text in place of each variant and interval in it. */
function withTextLeaves(value: string, type: DataType, depth = 0): string {
  if (!types.containsType(type, travelsAsText)) return value;
  const [key, item] = [`k${depth}`, `v${depth}`];
  const inner = (text: string, child: DataType): string => withTextLeaves(text, child, depth + 1);
  switch (type.kind) {
    case 'array':
      return `transform(${value}, ${item} -> ${inner(item, type.element)})`;
    case 'map':
      return `transform_values(transform_keys(${value}, (${key}, ${item}) -> ${inner(key, type.key)}), (${key}, ${item}) -> ${inner(item, type.value)})`;
    case 'struct': {
      const members = type.fields.map(
        ({ name, type: member }) =>
          `${stringText(name)}, ${inner(`${value}.${nameText(name)}`, member)}`,
      );
      return `if(${value} IS NULL, NULL, named_struct(${members.join(', ')}))`;
    }
    default:
      return type.kind === 'variant' ? `to_json(${value})` : `CAST(${value} AS STRING)`;
  }
}

/** The query with columns that Arrow carries without loss, under names that do not repeat. */
function portable(query: string, fields: readonly Field[]): string {
  const names = fields.map((_, index) => `c${index}`);
  const items = fields.map(
    ({ type }, index) => `${withTextLeaves(names[index]!, type)} AS ${names[index]}`,
  );
  return `SELECT ${items.join(', ')} FROM (${query}\n) AS result(${names.join(', ')})`;
}

/** Each part has a job of its own, so that its rows are freed before the next arrive. */
async function* partsOf(
  { engine, options }: Job,
  fields: readonly Field[],
  streams: AsyncIterable<Uint8Array>,
): AsyncGenerator<ResultPart> {
  const attributes = attributesFor(fields.map(withTextIntervals));
  for await (const bytes of streams) {
    const job = new Job(engine, { ...options, onProgress: undefined });
    try {
      yield {
        job,
        plan: (await loadColumns(job, attributes, arrowColumns(tableFromIPC(bytes)))).plan(),
      };
    } finally {
      await job.close();
    }
  }
}

export async function queryOutcome(job: Job, spark: SparkSession, query: string): Promise<Outcome> {
  const fields = fieldsOf(await spark.rowType(job, query));
  return { fields, parts: () => partsOf(job, fields, spark.query(job, portable(query, fields))) };
}

/** The few rows of a command. The work is done by now, so it is too late to cancel. */
export async function commandRows(
  { engine }: Job,
  bytes: Uint8Array | undefined,
): Promise<HeldRows> {
  const table = bytes && tableFromIPC(bytes);
  if (!table?.numCols) return NO_RESULT;
  const fields = arrowFields(table.schema.fields);
  const job = new Job(engine);
  try {
    return {
      fields,
      rows: await job.rows(
        (await loadColumns(job, attributesFor(fields), arrowColumns(table))).plan(),
      ),
    };
  } finally {
    await job.close();
  }
}
