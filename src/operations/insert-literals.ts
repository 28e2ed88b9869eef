import { physicalConverter } from '../engine/values/physical.js';
import type { Physical } from '../engine/values/physical.js';
import { hasCode } from '../errors.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { childTypes, DOUBLE_DIGITS, findField, isIntegral, isNested } from '../protocol/types.js';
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

type CellReader = (cell: ExpressionSyntax) => Physical | undefined;

function literalReader(to: DataType, isUtc: boolean): CellReader {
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

function argumentsOf(
  cell: ExpressionSyntax,
  name: string,
): readonly ExpressionSyntax[] | undefined {
  if (cell.kind !== 'call' || cell.name !== name) return undefined;
  const { distinct, ignoreNulls, filter, withinGroup, over } = cell;
  return distinct || ignoreNulls !== undefined || filter || withinGroup || over
    ? undefined
    : cell.args;
}

function pairsOf(args: readonly ExpressionSyntax[] | undefined): ExpressionSyntax[][] | undefined {
  if (!args || args.length % 2 === 1) return undefined;
  return Array.from({ length: args.length / 2 }, (_, pair) => args.slice(2 * pair, 2 * pair + 2));
}

function textOf(cell: ExpressionSyntax): LiteralValue | undefined {
  return cell.kind === 'literal' && cell.type.kind === 'string' ? cell.value : undefined;
}

function whole<T>(values: (T | undefined)[] | undefined): T[] | undefined {
  return values?.includes(undefined) ? undefined : (values as T[] | undefined);
}

/** Items first take a type in common, in which a wide decimal may be rounded or a text refused. */
function innerReader(to: DataType, isUtc: boolean): CellReader {
  const read = cellReader(to, isUtc);
  const isWide = to.kind === 'decimal' && to.precision > DOUBLE_DIGITS;
  return (cell) => {
    const isText = textOf(cell) !== undefined;
    return isWide || (isText && to.kind !== 'string') ? undefined : read(cell);
  };
}

/** Also reads `array`, `map` and `named_struct` of literals. */
function cellReader(to: DataType, isUtc: boolean): CellReader {
  if (!isNested(to)) return literalReader(to, isUtc);
  const readers = childTypes(to).map((child) => innerReader(child, isUtc));
  return (cell) => {
    if (cell.kind === 'literal') return cell.type.kind === 'void' ? null : undefined;
    if (to.kind === 'array') return whole(argumentsOf(cell, 'array')?.map(readers[0]!));
    if (to.kind === 'map') {
      const pairs = pairsOf(argumentsOf(cell, 'map'));
      const entries = whole(
        pairs?.map((pair) => whole(pair.map((part, side) => readers[side]!(part)))),
      );
      const keys = new Set(entries?.map(([key]) => key));
      const areSound = [...keys].every((key) => typeof key !== 'object');
      return areSound && keys.size === entries?.length ? entries : undefined;
    }
    const members = pairsOf(argumentsOf(cell, 'named_struct'));
    if (members?.length !== to.fields.length) return undefined;
    return whole(
      members.map(([name, value], index) =>
        textOf(name!) === to.fields[index]!.name ? readers[index]!(value!) : undefined,
      ),
    );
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
  const columnOf = (place: number, index: number): Physical[] | undefined => {
    const read = cellReader(fields[index]!.type, isUtc);
    return whole(query.rows.map((row) => (place < 0 ? null : read(row[place]!))));
  };
  const values = whole(places.map(columnOf));
  return values && appendSmall(context, transaction, values);
}
