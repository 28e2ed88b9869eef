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
  return `lambda ${item}${sql.includes(position) ? `, ${position}` : ''}: ${sql}`;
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
