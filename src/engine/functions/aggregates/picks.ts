import { SiltError } from '../../../errors.js';
import {
  arrayOf,
  containsType,
  fieldsOf,
  isInterval,
  isNested,
  LONG,
  STRING,
  structOf,
} from '../../../protocol/types.js';
import { describe } from '../../../sql/describe.js';
import { ascending, intLiteral } from '../../../sql/expression.js';
import type { SortKey } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { identityOf } from '../../../sql/identity.js';
import { member, packStruct } from '../../emit/fragments.js';
import { asLong } from '../../emit/numbers.js';
import { quoteString } from '../../emit/quote.js';
import { mapList } from '../../emit/variables.js';
import {
  argumentAs,
  checkOrderable,
  flagArgument,
  foldableArgument,
} from '../toolkit/arguments.js';
import { aggregate } from '../toolkit/define.js';
import { mismatch, unsupported, wrongType, wrongValue } from '../toolkit/errors.js';
import { nativeAggregate } from '../toolkit/forms.js';
import { orderingKey } from '../toolkit/ordering.js';
import { checkUnorderedWindow } from './windows.js';

function extreme(name: 'min' | 'max'): FunctionDefinition {
  return aggregate(`${name}(expr)`, (site) => {
    const { type } = site.args[0]!;
    checkOrderable(site.name, type);
    const form: Form = ([value], context) =>
      isNested(type)
        ? context.aggregate(`arg_${name}`, [value!, orderingKey(value!, type)], { distinct: false })
        : context.aggregate(name, [value!]);
    return { args: site.args, type, form };
  });
}

function extremeBy(name: 'min' | 'max'): FunctionDefinition {
  return aggregate(`${name}_by(expr, ordering)`, (site) => {
    const ordering = site.args[1]!.type;
    checkOrderable(site.name, ordering);
    return {
      args: site.args,
      type: site.args[0]!.type,
      form: ([value, key], context) =>
        context.aggregate(`arg_${name}_null`, [value!, orderingKey(key!, ordering)]),
    };
  });
}

function edge(names: string, end: 'first' | 'last'): FunctionDefinition {
  return aggregate(`${names}(expr[, ignoreNulls])`, (site) => {
    const args = site.args.slice(0, 1);
    const ignoreNulls = site.modifiers.ignoreNulls === true || flagArgument(site, 1);
    const { over, filter } = site.modifiers;
    const form: Form = ([value], context) => {
      if (over && !filter) return context.aggregate(`${end}_value`, [value!], { ignoreNulls });
      const options = ignoreNulls ? { where: `${value} IS NOT NULL` } : {};
      // Over a window, the engine's first and last take no FILTER.
      return over
        ? `list_extract(${context.aggregate('list', [value!], options)}, ${end === 'first' ? 1 : -1})`
        : context.aggregate(end, [value!], options);
    };
    return { args, type: args[0]!.type, form };
  });
}

/** Distinct values are sorted, so that their order is the same each time. */
function bindCollect({ args }: CallSite, distinct = false): Binding {
  const form: Form = ([value], context) => {
    const items = context.aggregate('list', [value!], { distinct, where: `${value} IS NOT NULL` });
    return `coalesce(${distinct ? `list_sort(${items})` : items}, [])`;
  };
  return { args, type: arrayOf(args[0]!.type, false), form };
}

function orderBySql(keys: readonly SortKey[], sql: readonly string[]): string {
  return keys
    .map(
      ({ expression, descending, nullsFirst }, index) =>
        `${orderingKey(sql[index]!, expression.type)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
    )
    .join(', ');
}

function bindListagg(site: CallSite): Binding {
  const value = site.args[0]!;
  const { distinct, withinGroup: keys = [] } = site.modifiers;
  if (keys.length > 0) checkUnorderedWindow(site);
  if (value.type.kind === 'binary')
    throw unsupported(`${site.name} cannot join binary values. Cast them to strings.`);
  if (isNested(value.type)) throw wrongType(site, 0, 'a string');
  if (distinct && keys.some(({ expression }) => identityOf(expression) !== identityOf(value)))
    throw new SiltError(
      'INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT',
      `With DISTINCT, ${site.name} can be ordered only by ${describe(value)}.`,
    );
  const delimiter = quoteString(
    String((site.args.length > 1 && foldableArgument(site, 1, 'string')) || ''),
  );
  return {
    ...(keys.length > 0 && { name: 'listagg' }),
    args: [argumentAs(site, 0, STRING), value, ...keys.map(({ expression }) => expression)],
    type: STRING,
    form: ([text, item, ...sortKeys], context) => {
      if (!distinct)
        return context.aggregate('string_agg', [text!, delimiter], {
          orderBy: orderBySql(keys, sortKeys),
        });
      const [key = ascending(value)] = keys;
      const items = context.aggregate('list', [item!], { orderBy: orderBySql([key], [item!]) });
      return `list_aggregate(${mapList(items, (each) => context.cast(each, value.type, STRING))}, 'string_agg', ${delimiter})`;
    },
  };
}

/** Of equally frequent values the engine gives the first that it meets, so an order settles ties. */
function bindMode(site: CallSite): Binding {
  const [key] = site.modifiers.withinGroup ?? [];
  const value = key?.expression ?? site.args[0];
  if (!value || (key && site.args.length > 0))
    throw new SiltError(
      'INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS',
      'mode takes either an argument or WITHIN GROUP (ORDER BY expr).',
    );
  checkOrderable(site.name, value.type);
  const lowest = flagArgument(site, 1);
  const keys = key ? [key] : lowest ? [ascending(value)] : [];
  return {
    args: [value],
    type: value.type,
    form: (args, context) => context.aggregate('mode', args, { orderBy: orderBySql(keys, args) }),
  };
}

const USUAL_TOP_COUNT = 5;
const USUAL_TRACKED_COUNT = 10_000;

/** Counts exactly, as Spark does while it can track every distinct value. */
function bindTopK(site: CallSite): Binding {
  const value = site.args[0]!;
  if (
    isNested(value.type) ||
    isInterval(value.type) ||
    ['binary', 'variant'].includes(value.type.kind)
  )
    throw wrongType(site, 0, 'a number, a string, a boolean, a date or a timestamp');
  const written = [
    value,
    site.args[1] ?? intLiteral(USUAL_TOP_COUNT),
    site.args[2] ?? intLiteral(USUAL_TRACKED_COUNT),
  ];
  const count = Number(foldableArgument({ ...site, args: written }, 1, 'integer'));
  if (count <= 0) throw wrongValue(site, 1, 'positive');
  const type = arrayOf(structOf(fieldsOf({ item: value.type, count: LONG })));
  const form: Form = ([item], context) => {
    const entries = `map_entries(${context.aggregate('histogram', [`row(${item})`])})`;
    const ranked = `list_sort(${mapList(entries, (entry) => `row(-${asLong(member(entry, 1))}, ${member(member(entry, 0), 0)})`)})`;
    const top = mapList(`${ranked}[:${count}]`, (pair) =>
      packStruct(['item', 'count'], [member(pair, 1), `-${member(pair, 0)}`]),
    );
    return `coalesce(${top}, [])`;
  };
  return { args: [value], written, type, form };
}

export const PICKS: readonly FunctionDefinition[] = [
  extreme('min'),
  extreme('max'),
  extremeBy('min'),
  extremeBy('max'),
  edge('first|first_value', 'first'),
  edge('last|last_value', 'last'),
  edge('any_value', 'first'),
  aggregate('collect_list|array_agg(expr)', (site) => ({
    ...bindCollect(site, site.modifiers.distinct),
    name: 'collect_list',
  })),
  aggregate('collect_set(expr)', (site) => {
    if (containsType(site.args[0]!.type, ({ kind }) => kind === 'map'))
      throw mismatch('UNSUPPORTED_INPUT_TYPE', 'collect_set cannot compare maps.');
    return bindCollect(site, true);
  }),
  aggregate('listagg|string_agg(expr[, delimiter])', bindListagg),
  aggregate('approx_top_k(expr[, k[, maxItemsTracked]])', bindTopK),
  aggregate('mode([expr[, lowestOfTies]])', bindMode),
  aggregate('approx_count_distinct(expr[, relativeError])', ({ args }) => ({
    args: args.slice(0, 1),
    written: args.slice(0, 1),
    type: LONG,
    form: nativeAggregate('count', { distinct: true }),
  })),
];
