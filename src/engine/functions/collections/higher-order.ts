import { arrayOf, BOOLEAN, INT, mapOf } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import type {
  Binding,
  CallSite,
  Form,
  FormContext,
  FunctionDefinition,
} from '../../../sql/function.js';
import { hasNull, member } from '../../emit/fragments.js';
import { nativeCast } from '../../emit/quote.js';
import { filterList, foldList, mapList, once, share, unlessNull } from '../../emit/variables.js';
import { arrayArgument, mapArgument } from '../toolkit/arguments.js';
import { define, labelled } from '../toolkit/define.js';
import { offsetOf } from '../toolkit/forms.js';
import { bindArraySort } from './array-sort.js';
import { lambdaArgument, returning } from './lambdas.js';
import { checkKeyType } from './maps.js';
import { matchingType } from './matching.js';

/** Lets `use` repeat the first two arguments, and gives NULL if either is NULL. */
function ofBoth(use: (left: string, right: string, context: FormContext) => string): Form {
  return (args, context) =>
    share(args.slice(0, 2), (left, right) => unlessNull([left, right], use(left, right, context)));
}

/** One result equal to `decisive` settles the answer; otherwise a NULL leaves it unknown. */
function quantifier(name: string, decisive: boolean): FunctionDefinition {
  return define(`${name}(array, predicate)`, (site) => {
    const array = arrayArgument(site, 0);
    return {
      args: [array, returning(site, lambdaArgument(site, 1, [array.type.element]), BOOLEAN)],
      type: BOOLEAN,
      form: ([list], context) =>
        once(
          mapList(list!, (item) => context.apply(1, item)),
          (results) =>
            `CASE WHEN list_contains(${results}, ${decisive}) THEN ${decisive} WHEN ${results} IS NOT NULL AND NOT ${hasNull(results)} THEN ${!decisive} END`,
        ),
    };
  });
}

function bindAggregate(site: CallSite): Binding {
  const array = arrayArgument(site, 0);
  const start = site.args[1]!;
  const merge = returning(
    site,
    lambdaArgument(site, 2, [start.type, array.type.element]),
    start.type,
  );
  const finish = site.args.length > 3 ? [lambdaArgument(site, 3, [start.type])] : [];
  const form: Form = ([values, zero], context) =>
    once(values!, (list) => {
      // The engine wants one type for the state and the elements, so each carries a slot for the other.
      const step = (state: string, item: string): string =>
        `{'state': ${nativeCast(state, start.type)}, 'item': ${nativeCast(item, array.type.element)}}`;
      const merged = (before: string, next: string): string =>
        step(context.apply(2, member(before, 0), member(next, 1)), 'NULL');
      const total = member(
        foldList(
          mapList(list, (item) => step('NULL', item)),
          step(zero!, 'NULL'),
          merged,
        ),
        0,
      );
      return `CASE WHEN ${list} IS NOT NULL THEN ${finish.length > 0 ? once(total, (state) => context.apply(3, state)) : total} END`;
    });
  return { args: [array, start, merge, ...finish], type: (finish[0] ?? start).type, form };
}

function bindMapZipWith(site: CallSite): Binding {
  const maps = [mapArgument(site, 0), mapArgument(site, 1)];
  const key = matchingType(site, maps[0]!.type.key, maps[1]!.type.key, 'MAP_ZIP_WITH_DIFF_TYPES');
  const merge = lambdaArgument(site, 2, [key, ...maps.map(({ type }) => type.value)]);
  const form = ofBoth((left, right, context) => {
    const keys = `list_concat(map_keys(${left}), ${filterList(`map_keys(${right})`, (item) => `NOT map_contains(${left}, ${item})`)})`;
    return `map_from_entries(${mapList(keys, (item) => `row(${item}, ${context.apply(2, item, `map_extract_value(${left}, ${item})`, `map_extract_value(${right}, ${item})`)})`)})`;
  });
  return {
    args: [...maps.map((map) => castTo(map, mapOf(key, map.type.value))), merge],
    type: mapOf(key, merge.type),
    form,
  };
}

function transformEntries(name: string, changed: 'key' | 'value'): FunctionDefinition {
  return define(`${name}(map, function)`, (site) => {
    const map = mapArgument(site, 0);
    const change = lambdaArgument(site, 1, [map.type.key, map.type.value]);
    const type = { ...map.type, [changed]: change.type, valueContainsNull: true };
    checkKeyType(type.key);
    const form: Form = ([entries], context) =>
      `map_from_entries(${mapList(`map_entries(${entries})`, (entry) => {
        const [key, value] = [member(entry, 0), member(entry, 1)];
        const result = context.apply(1, key, value);
        return changed === 'key' ? `row(${result}, ${value})` : `row(${key}, ${result})`;
      })})`;
    return { args: [map, change], type, form };
  });
}

const DEFAULT_COMPARATOR =
  'lambdafunction((IF(((? IS NULL) AND (? IS NULL)), 0, (IF((? IS NULL), 1, (IF((? IS NULL), -1, (IF((? < ?), -1, (IF((? > ?), 1, 0)))))))))), ?, ?)';

/** Spark names the column after the lambda that it supplies itself. In `text`, `?` stands for a parameter. */
function withDefaultLambda(
  definition: FunctionDefinition,
  index: number,
  text: string,
): FunctionDefinition {
  const supplied = text.replaceAll('?', 'namedlambdavariable()');
  return labelled(
    definition,
    (args, name) => `${name}(${[...args.slice(0, index), args[index] ?? supplied].join(', ')})`,
  );
}

export const HIGHER_ORDER: readonly FunctionDefinition[] = [
  define('transform(array, function)', (site) => {
    const array = arrayArgument(site, 0);
    const change = lambdaArgument(site, 1, [array.type.element, INT], 1);
    return {
      args: [array, change],
      type: arrayOf(change.type),
      form: ([list], context) =>
        mapList(list!, (item, position) => context.apply(1, item, offsetOf(position))),
    };
  }),
  define('filter(array, predicate)', (site) => {
    const array = arrayArgument(site, 0);
    return {
      args: [
        array,
        returning(site, lambdaArgument(site, 1, [array.type.element, INT], 1), BOOLEAN),
      ],
      type: array.type,
      form: ([list], context) =>
        filterList(list!, (item, position) => context.apply(1, item, offsetOf(position))),
    };
  }),
  quantifier('exists', true),
  quantifier('forall', false),
  withDefaultLambda(
    define('aggregate|reduce(array, start, merge[, finish])', bindAggregate),
    3,
    'lambdafunction(?, ?)',
  ),
  withDefaultLambda(
    define('array_sort(array[, comparator])', bindArraySort),
    1,
    DEFAULT_COMPARATOR,
  ),
  define('zip_with(array1, array2, function)', (site) => {
    const arrays = [arrayArgument(site, 0), arrayArgument(site, 1)];
    const merge = lambdaArgument(
      site,
      2,
      arrays.map(({ type }) => type.element),
    );
    return {
      args: [...arrays, merge],
      type: arrayOf(merge.type),
      form: ofBoth((left, right, context) =>
        mapList(`list_zip(${left}, ${right})`, (pair) =>
          context.apply(2, `${pair}[1]`, `${pair}[2]`),
        ),
      ),
    };
  }),
  define('map_filter(map, predicate)', (site) => {
    const map = mapArgument(site, 0);
    return {
      args: [
        map,
        returning(site, lambdaArgument(site, 1, [map.type.key, map.type.value]), BOOLEAN),
      ],
      type: map.type,
      form: ([entries], context) =>
        `map_from_entries(${filterList(`map_entries(${entries})`, (entry) => context.apply(1, member(entry, 0), member(entry, 1)))})`,
    };
  }),
  transformEntries('transform_keys', 'key'),
  transformEntries('transform_values', 'value'),
  define('map_zip_with(map1, map2, function)', bindMapZipWith),
];
