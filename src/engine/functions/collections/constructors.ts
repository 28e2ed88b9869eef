import { SiltError } from '../../../errors.js';
import { arrayOf, field, mapOf, structOf, VOID } from '../../../protocol/types.js';
import { unify } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast } from '../../emit/quote.js';
import { mapList } from '../../emit/variables.js';
import { constantOf, generic, strict, unsupported } from '../define.js';
import { arrayArgument, mismatch } from './arguments.js';
import { checkKeyType } from './maps.js';
import { packStruct } from './sql.js';

function pairs({ name, args }: CallSite): [Expression[], Expression[]] {
  if (args.length % 2 === 1)
    throw new SiltError(
      'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
      `${name} takes an even number of arguments, not ${args.length}.`,
    );
  return [args.filter((_, index) => index % 2 === 0), args.filter((_, index) => index % 2 === 1)];
}

function checkDistinct(names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name.toLowerCase()))
      throw unsupported(`A struct cannot have two fields named ${name}. Rename one.`);
    seen.add(name.toLowerCase());
  }
}

function bindStruct(names: readonly string[], args: readonly Expression[]): Binding {
  checkDistinct(names);
  const type = structOf(args.map((value, index) => field(names[index]!, value.type)));
  // A bare NULL has no type in the engine.
  const typed = (sql: string, index: number): string =>
    args[index]!.type.kind === 'void' ? nativeCast(sql, VOID) : sql;
  return { args, type, form: (values) => packStruct(names, values.map(typed)) };
}

function fieldName(name: Expression): string {
  const value = constantOf(name);
  if (value === undefined || name.type.kind !== 'string')
    throw mismatch(
      'CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING',
      'The names in named_struct must be string literals.',
    );
  if (value === null) throw mismatch('UNEXPECTED_NULL', 'A name in named_struct cannot be NULL.');
  return String(value);
}

function bindMap(site: CallSite): Binding {
  const [keys, values] = pairs(site).map((half) => unify(half, 'map')) as [
    Expression[],
    Expression[],
  ];
  const type = mapOf(keys[0]?.type ?? VOID, values[0]?.type ?? VOID);
  checkKeyType(type.key);
  return {
    args: [...keys, ...values],
    type,
    form: (sql) =>
      nativeCast(
        `map([${sql.slice(0, keys.length).join()}], [${sql.slice(keys.length).join()}])`,
        type,
      ),
  };
}

function bindArraysZip(site: CallSite): Binding {
  const args = site.args.map((_, index) => arrayArgument(site, index));
  const names = args.map((_, index) => site.argumentNames[index] ?? String(index));
  checkDistinct(names);
  const type = arrayOf(
    structOf(args.map((array, index) => field(names[index]!, array.type.element))),
  );
  if (args.length === 0) return { args, type, form: () => nativeCast('[]', type) };
  const zip = (lists: string[]): string =>
    mapList(`list_zip(${lists.join(', ')})`, (row) =>
      packStruct(
        names,
        names.map((_, index) => `${row}[${index + 1}]`),
      ),
    );
  return { args, type, form: strict(zip) };
}

export const CONSTRUCTORS: readonly FunctionDefinition[] = [
  generic('array(expr, ...)', (site) => {
    const args = unify(site.args, 'array');
    const type = arrayOf(args[0]?.type ?? VOID);
    return { args, type, form: (values) => nativeCast(`[${values.join(', ')}]`, type) };
  }),
  generic('map(key, value, ...)', bindMap),
  generic('struct(expr, ...)', ({ args, argumentNames }) =>
    bindStruct(
      args.map((_, index) => argumentNames[index] ?? `col${index + 1}`),
      args,
    ),
  ),
  generic('named_struct(name, value, ...)', (site) => {
    const [names, values] = pairs(site);
    return bindStruct(names.map(fieldName), values);
  }),
  generic('arrays_zip(array, ...)', bindArraysZip),
];
