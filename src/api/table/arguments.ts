// Turns what a caller of the library passes into the syntax trees that SQL would have given.
import { isRecord } from '../../engine/values/physical.js';
import { SiltError } from '../../errors.js';
import { findField } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { parseExpression, parseName } from '../../sql/parser/expressions.js';
import { valueSyntax } from '../../sql/parser/literals.js';
import { parseWhole } from '../../sql/parser/parser.js';
import type { Parameters, Parser } from '../../sql/parser/parser.js';
import type { AssignmentSyntax } from '../../sql/statements/row-changes.js';
import { suggestion } from '../../sql/suggest.js';
import type { ExpressionSyntax, NameSyntax, TimeTravelSyntax } from '../../sql/syntax.js';
import { positioned } from '../script.js';
import { checkOptionKinds } from './option-kinds.js';

/** One version of a table, by its number or by a time at which it was current. */
export interface TableVersion {
  readonly version?: number | bigint;
  readonly timestamp?: string | Date;
  /** Reads the table as other engines see it, which differs while publishing is paused. */
  readonly published?: boolean;
}

export const RUN_KEYS = ['params', 'signal', 'onProgress'];
export const WRITE_KEYS = [...RUN_KEYS, 'appId', 'version', 'userMetadata'];

/** A misspelt `where` would otherwise change every row. */
export function checkOptions(method: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null)
    throw new SiltError(
      'INVALID_OPTIONS',
      `${method} takes an object of options, not ${String(options)}.`,
    );
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return checkOptionKinds(method, options);
  throw new SiltError(
    'INVALID_OPTIONS',
    `${method} has no option ${unknown}.${suggestion(unknown, known) || ` Its options are ${known.join(', ')}.`}`,
  );
}

export function parseText<T>(text: string, rule: (parser: Parser) => T, params?: Parameters): T {
  if (typeof text !== 'string')
    throw new SiltError('INVALID_OPTIONS', `Expected SQL in a string, not ${String(text)}.`);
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
    throw new SiltError(
      'INVALID_OPTIONS',
      `Expected SQL expressions by column, such as { total: 's.total' }, not ${String(set)}.`,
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
    `A version is a whole number from 0 up, not ${version}.`,
  );
}
