// The engine plans a lambda's body twice for each lambda around it. So long forms keep bodies
// shallow: they chain `once` through its value, and repeat cheap operands.
import { unquoteString } from './quote.js';

let lastVariable = 0;

/** A name for a lambda's parameter that shadows no other. */
export function freshVariable(): string {
  return `v${++lastVariable}`;
}

/** A name or a literal, which costs nothing to repeat. */
const SIMPLE = /^(?:\w+|'[^']*'|CAST\((?:\w+|'[^']*') AS \w+(?:\(\d+,\d+\))?\))$/;

/** Lets `use` name values many times, without the SQL growing or a random value changing. */
export function share(values: readonly string[], use: (...names: string[]) => string): string {
  const names = values.map((sql) => (SIMPLE.test(sql) ? sql : freshVariable()));
  const bound = values.flatMap((sql, index) => (sql === names[index] ? [] : [index]));
  const body = use(...names);
  if (bound.length === 0) return body;
  // The engine allows neither of these inside a lambda.
  if (/\(SELECT |\bunnest\(/.test(body)) return use(...values.map((sql) => `(${sql})`));
  const list = (items: readonly string[]): string => bound.map((index) => items[index]).join(', ');
  return `invoke(lambda ${list(names)}: ${body}, ${list(values)})`;
}

export function once(sql: string, use: (value: string) => string): string {
  return share([sql], use);
}

/** `sql`, or NULL where any of `values` is NULL. */
export function unlessNull(values: readonly string[], sql: string): string {
  const tests = values
    .filter((value) => !/^(?:\d+|'[^']*')$/.test(value))
    .map((value) => `${value} IS NOT NULL`);
  return tests.length > 0 ? `CASE WHEN ${tests.join(' AND ')} THEN ${sql} END` : sql;
}

/** Applies `use` to a value that is computed once. NULL gives NULL. */
export function ifPresent(sql: string, use: (value: string) => string): string {
  return once(sql, (value) => unlessNull([value], use(value)));
}

/** Writes a lambda's body. The position counts from 1. */
type Body = (item: string, position: string) => string;

function lambda(body: Body): string {
  const [item, position] = [freshVariable(), freshVariable()];
  const sql = body(item, position);
  const isIndexed = body.length > 1 && new RegExp(`\\b${position}\\b`).test(sql);
  return `lambda ${isIndexed ? `${item}, ${position}` : item}: ${sql}`;
}

export function mapList(list: string, map: Body): string {
  return `list_transform(${list}, ${lambda(map)})`;
}

export function filterList(list: string, test: Body): string {
  return `list_filter(${list}, ${lambda(test)})`;
}

/** Folds a list into a value of the type of `initial`. */
export function foldList(
  list: string,
  initial: string,
  step: (state: string, item: string) => string,
): string {
  const [state, item] = [freshVariable(), freshVariable()];
  return `list_reduce(${list}, lambda ${state}, ${item}: ${step(state, item)}, ${initial})`;
}

/** Joins a list of strings, leaving out NULLs. An empty list gives the empty string. */
export function joinList(list: string, separator = "''"): string {
  // The engine's function is a macro that repeats its argument, and wants a constant separator.
  if (unquoteString(separator) !== undefined)
    return once(list, (items) => `array_to_string(${items}, ${separator})`);
  return once(
    separator,
    (mark) =>
      `substring(${joinList(mapList(list, (item) => `${mark} || ${item}`))}, length(${mark}) + 1)`,
  );
}
