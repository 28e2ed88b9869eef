import type { ErrorCode } from '../../../errors.js';
import type { DataType } from '../../../protocol/types.js';
import type { Form, FormContext } from '../../../sql/function.js';
import { quoteIdentifier, quoteString, raise } from '../../emit/quote.js';
import { freshVariable } from '../../emit/variables.js';

/** Writes a lambda's body. The position counts from 1. */
type Body = (item: string, position: string) => string;

function lambda(body: Body): string {
  const [item, position] = [freshVariable(), freshVariable()];
  const sql = body(item, position);
  return `lambda ${item}${new RegExp(`\\b${position}\\b`).test(sql) ? `, ${position}` : ''}: ${sql}`;
}

export function mapList(list: string, body: Body): string {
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

/** `once` for several values. */
export function share(context: Pick<FormContext, 'once'>, values: readonly string[], use: (names: string[]) => string): string {
  const step = (names: string[]): string =>
    names.length === values.length ? use(names) : context.once(values[names.length]!, (name) => step([...names, name]));
  return step([]);
}

/** A form that may repeat its arguments. */
export function repeating(form: Form): Form {
  return (args, context) => share(context, args, (names) => form(names, context));
}

/** A form that may repeat its arguments, and gives NULL if any of them is NULL. */
export function strict(form: Form): Form {
  return repeating((args, context) => `CASE WHEN ${args.map((value) => `${value} IS NOT NULL`).join(' AND ')} THEN ${form(args, context)} END`);
}

/** Joins strings, leaving out NULLs. The separator must be a constant. */
export function joinList(list: string, separator = ''): string {
  return `list_aggregate(${list}, 'string_agg', ${quoteString(separator)})`;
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

/** Names a value that is costly to compute, however short its SQL. */
export function computed(sql: string, use: (value: string) => string): string {
  const name = freshVariable();
  return `invoke(lambda ${name}: ${use(name)}, ${sql})`;
}

/** A form of one argument, computed once, whose NULL gives NULL. */
export function unlessNull(sql: string, use: (value: string) => string): string {
  return computed(sql, (value) => `CASE WHEN ${value} IS NOT NULL THEN ${use(value)} END`);
}

export type ValueContext = Pick<FormContext, 'cast'>;
