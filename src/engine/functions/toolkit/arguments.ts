// Checks and casts of a call's arguments.
import {
  arrayOf,
  containsType,
  DOUBLE,
  INT,
  isDatetime,
  isIntegral,
  isInterval,
  isNested,
  isNumeric,
  isTimestamp,
  mapOf,
  TIMESTAMP,
  typeName,
  VOID,
} from '../../../protocol/types.js';
import type { ArrayType, DataType, MapType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { describe } from '../../../sql/describe.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite } from '../../../sql/function.js';
import type { LiteralValue } from '../../../sql/syntax.js';
import { constantOf } from './constants.js';
import { mismatch, notFoldable, unsupported, wrongType } from './errors.js';

function castsImplicitly(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || from.kind === to.kind) return true;
  if (isNested(from) || isNested(to)) return false;
  return (
    from.kind === 'string' ||
    to.kind === 'string' ||
    (isNumeric(from) && isNumeric(to)) ||
    (isDatetime(from) && isDatetime(to))
  );
}

/** An argument, cast as Spark would to a parameter's type. */
export function argumentAs(site: CallSite, index: number, type: DataType): Expression {
  const argument = site.args[index]!;
  if (!castsImplicitly(argument.type, type)) throw wrongType(site, index, typeName(type));
  return castTo(argument, type);
}

/** A numeric argument as it is; a string or NULL as a double. */
export function numericArgument(site: CallSite, index: number): Expression {
  const argument = site.args[index]!;
  return isNumeric(argument.type) ? argument : argumentAs(site, index, DOUBLE);
}

/** An integer argument as it is, and NULL as an int. */
export function integralArgument(site: CallSite, index: number): Expression {
  const argument = site.args[index]!;
  if (isIntegral(argument.type)) return argument;
  if (argument.type.kind === 'void') return castTo(argument, INT);
  throw wrongType(site, index, 'an integer');
}

/** A number or an interval as it is; a string or NULL as a double. */
export function quantityArgument(site: CallSite, index: number): Expression {
  return isInterval(site.args[index]!.type) ? site.args[index]! : numericArgument(site, index);
}

/** An argument as either kind of timestamp. */
export function timestampArgument(site: CallSite, index: number): Expression {
  const argument = site.args[index]!;
  return isTimestamp(argument.type) ? argument : argumentAs(site, index, TIMESTAMP);
}

type Typed<T extends DataType> = Expression & { readonly type: T };

export function arrayArgument(site: CallSite, index: number): Typed<ArrayType> {
  const argument = site.args[index]!;
  if (argument.type.kind === 'void') return castTo(argument, arrayOf(VOID)) as Typed<ArrayType>;
  if (argument.type.kind !== 'array') throw wrongType(site, index, 'an array');
  return argument as Typed<ArrayType>;
}

export function mapArgument(site: CallSite, index: number): Typed<MapType> {
  const argument = site.args[index]!;
  if (argument.type.kind === 'void') return castTo(argument, mapOf(VOID, VOID)) as Typed<MapType>;
  if (argument.type.kind !== 'map') throw wrongType(site, index, 'a map');
  return argument as Typed<MapType>;
}

/** The value of an argument that Spark too wants to know before any row is read. */
export function foldableArgument(
  site: CallSite,
  index: number,
  kind: DataType['kind'],
): LiteralValue {
  const argument = site.args[index]!;
  if (argument.type.kind !== kind && argument.type.kind !== 'void')
    throw wrongType(site, index, `a constant ${kind}`);
  const value = constantOf(argument);
  if (value === undefined) throw notFoldable(site, index);
  return value;
}

/** The text of an argument that Spark would also take from a column; null if it is NULL. */
export function constantArgument(site: CallSite, index: number, type?: DataType): string | null {
  const value = constantOf(type ? argumentAs(site, index, type) : site.args[index]!);
  if (value !== undefined) return value === null ? null : String(value);
  throw unsupported(
    `Argument ${index + 1} of ${site.name} must be a literal, not ${describe(site.args[index]!)}.`,
  );
}

/** Whether a call has a flag, and it is true. */
export function flagArgument(site: CallSite, index: number): boolean {
  return index < site.args.length && foldableArgument(site, index, 'boolean') === true;
}

/** Whether the function is one of those that give NULL in place of an error. */
export function isTry({ name }: Pick<CallSite, 'name'>): boolean {
  return name.startsWith('try_');
}

export function checkOrderable(name: string, type: DataType): void {
  if (containsType(type, ({ kind }) => kind === 'map' || kind === 'variant'))
    throw mismatch(
      'INVALID_ORDERING_TYPE',
      `${name} cannot compare values of type ${typeName(type)}.`,
    );
}

export function checkTyped({ name, args }: CallSite): void {
  if (args.some(({ type }) => type.kind === 'void'))
    throw mismatch('NULL_TYPE', `${name} cannot take an untyped NULL. Cast it.`);
}
