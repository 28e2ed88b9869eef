import { physicalConverter } from '../engine/values/physical.js';
import type { Physical } from '../engine/values/physical.js';
import { hasCode } from '../errors.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { DOUBLE_DIGITS, findField, isIntegral } from '../protocol/types.js';
import type { DataType, Field } from '../protocol/types.js';
import type { ExpressionSyntax, LiteralValue } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import { autoMergesSchema } from '../table/evolution.js';
import { appendSmall, suitsSmallAppend } from './append-small.js';
import type { InsertSource } from './insert-rows.js';

// Whatever is not plainly exact here gives undefined, and the engine converts or refuses it.

const DATE_TEXT = /^[1-9]\d{3}-\d\d-\d\d$/;
const TIME_TEXT = /^[1-9]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(Z)?)?$/;

/** Whether a literal needs no rounding, parsing rules or time zone to become a value of `to`. */
function isExact(value: LiteralValue, from: DataType, to: DataType, isUtc: boolean): boolean {
  if (from.kind === 'decimal') {
    if (to.kind === 'decimal') return from.scale <= to.scale;
    return to.kind === 'double' && from.precision <= DOUBLE_DIGITS;
  }
  if (isIntegral(from)) return isIntegral(to) || to.kind === 'decimal' || to.kind === 'double';
  if (from.kind !== 'string' || to.kind === 'string') return from.kind === to.kind;
  if (to.kind === 'date') return DATE_TEXT.test(value as string);
  const time = TIME_TEXT.exec(value as string);
  if (!time) return false;
  return to.kind === 'timestamp'
    ? isUtc || Boolean(time[1])
    : to.kind === 'timestamp_ntz' && !time[1];
}

function cellReader(
  to: DataType,
  isUtc: boolean,
): (cell: ExpressionSyntax) => Physical | undefined {
  const convert = physicalConverter(to, '');
  return (cell) => {
    const isTyped = cell.kind === 'cast' && cell.mode === 'literal' && cell.type.kind === to.kind;
    const literal = isTyped ? cell.operand : cell;
    if (literal.kind !== 'literal') return undefined;
    const { value, type } = literal;
    if (type.kind === 'void') return null;
    if (value === null || !isExact(value, type, to, isUtc)) return undefined;
    try {
      // A decimal has no negative zero.
      return convert(type.kind === 'decimal' && to.kind === 'double' ? Number(value) || 0 : value);
    } catch (error) {
      if (hasCode(error, 'CAST_INVALID_INPUT')) return undefined;
      throw error;
    }
  };
}

/** For each of the table's columns, its place in a row or -1. Undefined for a faulty column list. */
function placesOf(
  fields: readonly Field[],
  columns: InsertSource['columns'],
): number[] | undefined {
  if (typeof columns === 'string') return columns === 'position' ? [...fields.keys()] : undefined;
  const listed = columns.map((name) => findField(fields, name));
  const places = fields.map((field) => listed.indexOf(field));
  return places.filter((place) => place >= 0).length === columns.length ? places : undefined;
}

/** Appends a few rows of literals without the engine. Undefined if they are anything else. */
export async function appendLiterals(
  context: OperationContext,
  transaction: Transaction,
  { rows: query, columns, partition, mergeSchema }: InsertSource,
): Promise<WriteResult | undefined> {
  if (typeof query === 'function' || query.kind !== 'values' || partition) return undefined;
  const { table } = transaction;
  if ((mergeSchema ?? autoMergesSchema(context)) || !suitsSmallAppend(table, query.rows.length))
    return undefined;
  const { fields } = table.schema;
  const places = placesOf(fields, columns);
  const width = (typeof columns === 'string' ? fields : columns).length;
  if (!places || query.rows.some((row) => row.length !== width)) return undefined;
  const isUtc = (context.job.options.timeZone ?? 'UTC') === 'UTC';
  const values = places.map((place, index) => {
    const read = cellReader(fields[index]!.type, isUtc);
    return query.rows.map((row) => (place < 0 ? null : read(row[place]!)));
  });
  const isWhole = (column: (Physical | undefined)[]): column is Physical[] =>
    !column.includes(undefined);
  return values.every(isWhole) ? appendSmall(context, transaction, values) : undefined;
}
