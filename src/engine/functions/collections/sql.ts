// The engine plans a lambda's body twice for each lambda around it, so forms over nested types
// keep bodies shallow: they chain `once` through its value, and repeat cheap operands.
import type { ErrorCode } from '../../../errors.js';
import type { DataType } from '../../../protocol/types.js';
import type { FormContext } from '../../../sql/function.js';
import { quoteIdentifier, quoteString, raise } from '../../emit/quote.js';
import { freshVariable, once, unlessNull } from '../../emit/variables.js';

/** Writes a lambda's body. The position counts from 1. */
type Body = (item: string, position: string) => string;

function lambda(body: Body): string {
  const [item, position] = [freshVariable(), freshVariable()];
  const sql = body(item, position);
  return `lambda ${item}${new RegExp(`\\b${position}\\b`).test(sql) ? `, ${position}` : ''}: ${sql}`;
}

export function mapIndexed(list: string, body: Body): string {
  return `list_transform(${list}, ${lambda(body)})`;
}

export function filterList(list: string, test: Body): string {
  return `list_filter(${list}, ${lambda(test)})`;
}

export function withoutNulls(list: string): string {
  return filterList(list, (item) => `${item} IS NOT NULL`);
}

export function hasNull(list: string): string {
  return `(list_position(${list}, NULL) IS NOT NULL)`;
}

export function member(struct: string, index: number): string {
  return `struct_extract_at(${struct}, ${index + 1})`;
}

export function packStruct(names: readonly string[], values: readonly string[]): string {
  return `struct_pack(${values.map((sql, index) => `${quoteIdentifier(names[index]!)} := ${sql}`).join(', ')})`;
}

/** An error with a fixed message. */
export function fail(code: ErrorCode, message: string, type: DataType): string {
  return raise(code, quoteString(message), type);
}

export function matches(text: string, pattern: RegExp): string {
  return `regexp_matches(${text}, ${quoteString(pattern.source)})`;
}

export function replaceMatches(text: string, pattern: RegExp, replacement: string): string {
  return `regexp_replace(${text}, ${quoteString(pattern.source)}, ${quoteString(replacement)}, 'g')`;
}

export function allMatches(text: string, pattern: RegExp, group = 0): string {
  return `regexp_extract_all(${text}, ${quoteString(pattern.source)}, ${group})`;
}

/** Applies `use` to a value that is computed once. NULL gives NULL. */
export function ifPresent(sql: string, use: (value: string) => string): string {
  return once(sql, (value) => unlessNull([value], use(value)));
}

export type ValueContext = Pick<FormContext, 'cast'>;
