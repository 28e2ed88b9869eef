// Turns what a caller of the library passes into the syntax trees that SQL would have given.
import { isRecord } from '../../engine/values/physical.js';
import { shown, SiltError } from '../../errors.js';
import { findField } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { parseExpression, parseName } from '../../sql/parser/expressions.js';
import { valueSyntax } from '../../sql/parser/literals.js';
import { parseWhole } from '../../sql/parser/parser.js';
import type { Parameters, Parser } from '../../sql/parser/parser.js';
import type { AssignmentSyntax } from '../../sql/statements/row-changes.js';
import type { ExpressionSyntax, NameSyntax, TimeTravelSyntax } from '../../sql/syntax.js';
import { invalidOptions } from '../option-checks.js';
import { positioned } from '../script.js';

/** One version of a table, by its number or by a time at which it was current. */
export interface TableVersion {
  readonly version?: number | bigint;
  readonly timestamp?: string | Date;
  /** Reads the table as other engines see it, which differs while publishing is paused. */
  readonly published?: boolean;
}

/** A whole number is a version, and a `Date` or any other string a time. */
export type VersionOrTime = number | bigint | string | Date;

export type TableProperties = Readonly<Record<string, string | number | boolean>>;

export const RUN_KEYS = ['params', 'signal', 'onProgress'];
export const WRITE_KEYS = [...RUN_KEYS, 'appId', 'version', 'userMetadata'];

export function parseText<T>(text: string, rule: (parser: Parser) => T, params?: Parameters): T {
  if (typeof text !== 'string')
    throw invalidOptions(`Expected SQL in a string, not ${shown(text)}.`);
  try {
    return parseWhole(text, rule, params);
  } catch (error) {
    throw positioned(error, text);
  }
}

export function conditionSyntax(
  text: string | undefined,
  params?: Parameters,
): ExpressionSyntax | undefined {
  return text === undefined ? undefined : parseText(text, parseExpression, params);
}

/** A column's exact name, whatever is in it, or else a path such as `address.city`. */
export function columnSyntax(text: string, fields: readonly Field[]): NameSyntax {
  return findField(fields, text)
    ? { kind: 'name', parts: [text], at: 0 }
    : parseText(text, parseName);
}

export function assignmentsOf(
  set: Readonly<Record<string, string>>,
  fields: readonly Field[],
  params?: Parameters,
): AssignmentSyntax[] {
  if (!isRecord(set))
    throw invalidOptions(
      `Expected SQL expressions by column, such as { total: 's.total' }, not ${shown(set)}.`,
    );
  return Object.entries(set).map(([name, sql]) => ({
    column: columnSyntax(name, fields),
    value: typeof sql === 'string' ? parseText(sql, parseExpression, params) : valueSyntax(sql, 0),
  }));
}

export function timeTravelOf({ version, timestamp }: TableVersion): TimeTravelSyntax | undefined {
  if (version !== undefined && timestamp !== undefined)
    throw new SiltError('INVALID_TIME_TRAVEL_SPEC', 'Give a version or a timestamp, not both.');
  if (timestamp !== undefined) return { timestamp: valueSyntax(timestamp, 0) };
  if (version === undefined) return undefined;
  if (/^\d{1,15}$/.test(String(version))) return { version: Number(version) };
  throw new SiltError(
    'INVALID_TIME_TRAVEL_SPEC',
    `A version is a whole number from 0 up, not ${shown(version)}.`,
  );
}

export function tableVersionOf(point: VersionOrTime | undefined): TableVersion {
  const isTime = point instanceof Date || (typeof point === 'string' && !/^\d+$/.test(point));
  return isTime ? { timestamp: point } : { version: point as number | undefined };
}

/** Table properties are text in the log, whatever the caller gave. */
export function propertyTexts(properties: TableProperties = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, String(value)]));
}
