import { arrayOf, field, mapOf, structOf, VOID } from '../../../protocol/types.js';
import { unify } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast, quoteIdentifier } from '../../emit/quote.js';
import { generic, wrongType } from '../define.js';

const alternate = <T>(items: readonly T[], start: number): T[] =>
  items.filter((_, index) => index % 2 === start);

function bindStruct(names: readonly string[], args: readonly Expression[]): Binding {
  const type = structOf(args.map((value, index) => field(names[index]!, value.type)));
  return {
    args,
    type,
    form: (values) =>
      `struct_pack(${values.map((sql, index) => `${quoteIdentifier(names[index]!)} := ${sql}`).join(', ')})`,
  };
}

export const CONSTRUCTORS: readonly FunctionDefinition[] = [
  generic('array(expr, ...)', (site) => {
    const args = unify(site.args, 'array');
    const type = arrayOf(args[0]?.type ?? VOID);
    return { args, type, form: (values) => nativeCast(`[${values.join(', ')}]`, type) };
  }),
  generic('map(key, value, ...)', (site) => {
    const [keys, values] = [
      unify(alternate(site.args, 0), 'map'),
      unify(alternate(site.args, 1), 'map'),
    ];
    const type = mapOf(keys[0]?.type ?? VOID, values[0]?.type ?? VOID);
    return {
      args: [...keys, ...values],
      type,
      form: (sql) =>
        nativeCast(
          `map([${sql.slice(0, keys.length).join()}], [${sql.slice(keys.length).join()}])`,
          type,
        ),
    };
  }),
  generic('struct(expr, ...)', ({ args, argumentNames }) =>
    bindStruct(
      args.map((_, index) => argumentNames[index] ?? `col${index + 1}`),
      args,
    ),
  ),
  generic('named_struct(name, value, ...)', (site) => {
    const names = alternate(site.args, 0).map((name, index) => {
      if (name.kind !== 'literal' || name.type.kind !== 'string')
        throw wrongType(site, index * 2, 'a constant string');
      return String(name.value);
    });
    return bindStruct(names, alternate(site.args, 1));
  }),
];
