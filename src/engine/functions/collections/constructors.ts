import { arrayOf, field, mapOf, structOf, VOID } from '../../../protocol/types.js';
import { unify } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { packStruct } from '../../emit/fragments.js';
import { nativeCast } from '../../emit/quote.js';
import { mapList } from '../../emit/variables.js';
import { arrayArgument } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { define } from '../toolkit/define.js';
import { unsupported, wrongCount, wrongValue } from '../toolkit/errors.js';
import { strict } from '../toolkit/forms.js';
import { checkKeyType } from './maps.js';

function pairs(site: CallSite, usage: string): [Expression[], Expression[]] {
  const { args } = site;
  if (args.length % 2 === 1) throw wrongCount(site, usage, 'an even number of arguments');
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

function fieldName(site: CallSite, index: number): string {
  const name = site.args[index]!;
  const value = constantOf(name);
  if (value === undefined || name.type.kind !== 'string')
    throw wrongValue(
      site,
      index,
      'a string literal',
      'CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING',
    );
  if (value === null) throw wrongValue(site, index, 'a name', 'UNEXPECTED_NULL');
  return String(value);
}

function bindMap(site: CallSite): Binding {
  const [keys, values] = pairs(site, 'key, value, ...').map((half) => unify(half, 'map')) as [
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
  define('array([expr, ...])', (site) => {
    const args = unify(site.args, 'array');
    const type = arrayOf(args[0]?.type ?? VOID);
    return { args, type, form: (values) => nativeCast(`[${values.join(', ')}]`, type) };
  }),
  define('map([key, value, ...])', bindMap),
  define('struct([expr, ...])', ({ args, argumentNames }) =>
    bindStruct(
      args.map((_, index) => argumentNames[index] ?? `col${index + 1}`),
      args,
    ),
  ),
  define('named_struct([name, value, ...])', (site) => {
    const [names, values] = pairs(site, 'name, value, ...');
    return bindStruct(
      names.map((_, pair) => fieldName(site, 2 * pair)),
      values,
    );
  }),
  define('arrays_zip([array, ...])', bindArraysZip),
];
