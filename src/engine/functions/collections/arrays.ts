import { arrayOf, BOOLEAN, INT, isNested, LONG, STRING } from '../../../protocol/types.js';
import type { ArrayType, DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { fail, hasNull, member } from '../../emit/fragments.js';
import { nativeCast, raiseAbout } from '../../emit/quote.js';
import { filterList, ifPresent, joinList, mapList, once } from '../../emit/variables.js';
import {
  argumentAs,
  arrayArgument,
  checkOrderable,
  checkTyped,
  foldableArgument,
} from '../toolkit/arguments.js';
import { define } from '../toolkit/define.js';
import { wrongOperands, wrongType } from '../toolkit/errors.js';
import { shared, strict } from '../toolkit/forms.js';
import { sortList } from '../toolkit/ordering.js';
import { matchingType, tightMatchingType } from './matching.js';
import { bindSequence } from './sequence.js';

interface Operands {
  readonly args: readonly Expression[];
  readonly type: ArrayType;
}

function arrayAndElement(site: CallSite, index = 1, match = tightMatchingType): Operands {
  if (site.args[0]!.type.kind === 'void') throw wrongType(site, 0, 'an array');
  const array = arrayArgument(site, 0);
  const value = site.args[index]!;
  const type = arrayOf(match(site, array.type.element, value.type));
  return { args: [castTo(array, type), castTo(value, type.element)], type };
}

/** An array and a value to look for in it. */
function search(signature: string, result: DataType | 'same', form: Form): FunctionDefinition {
  return define(signature, (site) => {
    const { args, type } = arrayAndElement(site);
    checkOrderable(site.name, type);
    return { args, type: result === 'same' ? type : result, form: strict(form) };
  });
}

function bindContains(site: CallSite): Binding {
  checkTyped(site);
  const { args, type } = arrayAndElement(site, 1, matchingType);
  checkOrderable(site.name, type);
  const form: Form = ([list, value]) =>
    `CASE WHEN list_contains(${list}, ${value}) THEN true WHEN NOT ${hasNull(list!)} THEN false END`;
  return { args, type: BOOLEAN, form: strict(form) };
}

function twoArrays(signature: string, result: DataType | 'same', form: Form): FunctionDefinition {
  return define(signature, (site) => {
    const [left, right] = site.args.map(({ type }) => type) as [DataType, DataType];
    const type = matchingType(site, left, right, 'BINARY_ARRAY_DIFF_TYPES');
    if (left.kind !== 'array' || right.kind !== 'array')
      throw wrongOperands(site, 'two arrays', 'BINARY_ARRAY_DIFF_TYPES');
    checkOrderable(site.name, type);
    return {
      args: site.args.map((array) => castTo(array, type)),
      type: result === 'same' ? type : result,
      form: strict(form),
    };
  });
}

function orderableArray(site: CallSite): Operands {
  const array = arrayArgument(site, 0);
  checkOrderable(site.name, array.type);
  return { args: [array], type: array.type };
}

/** The first of each set of equal elements, in their order, but for those among the first `skipped`. */
function distinct(sql: string, skipped = '0'): string {
  return once(sql, (list) => {
    const firsts = once(
      `list_sort(${mapList(list, (item, position) => `row(${item}, ${position})`)})`,
      (sorted) =>
        filterList(
          sorted,
          (pair, rank) =>
            `${member(pair, 1)} > ${skipped} AND (${rank} = 1 OR ${member(pair, 0)} IS DISTINCT FROM ${member(`${sorted}[${rank} - 1]`, 0)})`,
        ),
    );
    return `list_select(${list}, list_sort(${mapList(firsts, (pair) => member(pair, 1))}))`;
  });
}

function except(left: string, sql: string): string {
  return once(sql, (right) => distinct(`list_concat(${right}, ${left})`, `len(${right})`));
}

function extreme(end: 'min' | 'max'): FunctionDefinition {
  return define(`array_${end}(array)`, (site) => {
    const { args, type } = orderableArray(site);
    const form: Form = ([list]) =>
      isNested(type.element)
        ? `${sortList(list!, type.element, end === 'min' ? 'ASC' : 'DESC', 'LAST')}[1]`
        : `list_aggregate(${list}, '${end}')`;
    return { args, type: type.element, form };
  });
}

function attach(name: string, join: (list: string, single: string) => string): FunctionDefinition {
  return define(`${name}(array, element)`, (site) => ({
    ...arrayAndElement(site),
    form: ([array, element]) => ifPresent(array!, (list) => join(list, `[${element}]`)),
  }));
}

function bindInsert(site: CallSite): Binding {
  const { args, type } = arrayAndElement(site, 2);
  const form: Form = ([list, element, index]) => {
    const padding = (count: string): string => `list_resize(${nativeCast('[]', type)}, ${count})`;
    const before = `CASE WHEN ${index} > 0 THEN ${index} - 1 ELSE len(${list}) + ${index} + 1 END`;
    return `CASE WHEN ${list} IS NULL OR ${index} IS NULL THEN NULL
      WHEN ${index} = 0 THEN ${fail('INVALID_INDEX_OF_ZERO', 'The position in array_insert counts from 1 or from -1, so it cannot be 0.', type)}
      WHEN ${before} < 0 THEN list_concat([${element}], ${padding(`-(${before})`)}, ${list})
      ELSE list_concat(list_resize(${list}, ${before}), [${element}], list_slice(${list}, ${before} + 1, len(${list}))) END`;
  };
  return { args: [...args, argumentAs(site, 1, INT)], type, form: shared(form) };
}

function bindSlice(site: CallSite): Binding {
  const array = arrayArgument(site, 0);
  const { type } = array;
  const form: Form = ([list, start, length]) => {
    const first = `CASE WHEN ${start} > 0 THEN ${start} ELSE len(${list}) + ${start} + 1 END`;
    return `CASE WHEN ${start} = 0 THEN ${fail('INVALID_PARAMETER_VALUE.START', 'The start in slice counts from 1 or from -1, so it cannot be 0.', type)}
      WHEN ${length} < 0 THEN ${raiseAbout('INVALID_PARAMETER_VALUE.LENGTH', 'The length in slice must be 0 or more, not ', length!, '.', type)}
      WHEN ${first} < 1 THEN [] ELSE list_slice(${list}, ${first}, ${first} + ${length} - 1) END`;
  };
  return {
    args: [array, argumentAs(site, 1, INT), argumentAs(site, 2, INT)],
    type,
    form: strict(form),
  };
}

function bindJoin(site: CallSite): Binding {
  const array = castTo(arrayArgument(site, 0), arrayOf(STRING));
  const form: Form = ([list, delimiter, replacement]) =>
    joinList(
      replacement ? mapList(list!, (item) => `coalesce(${item}, ${replacement})`) : list!,
      delimiter,
    );
  return {
    args: [array, ...site.args.slice(1).map((_, index) => argumentAs(site, index + 1, STRING))],
    type: STRING,
    form: strict(form),
  };
}

export const ARRAYS: readonly FunctionDefinition[] = [
  define('array_contains(array, value)', bindContains),
  search(
    'array_position(array, value)',
    LONG,
    ([list, value]) => `CAST(coalesce(list_position(${list}, ${value}), 0) AS BIGINT)`,
  ),
  search('array_remove(array, value)', 'same', ([list, value]) =>
    filterList(list!, (item) => `${item} IS DISTINCT FROM ${value}`),
  ),
  twoArrays('array_union(array1, array2)', 'same', ([left, right]) =>
    distinct(`list_concat(${left}, ${right})`),
  ),
  twoArrays('array_intersect(array1, array2)', 'same', ([left, right]) =>
    except(left!, except(left!, right!)),
  ),
  twoArrays('array_except(array1, array2)', 'same', ([left, right]) => except(left!, right!)),
  twoArrays(
    'arrays_overlap(array1, array2)',
    BOOLEAN,
    ([left, right]) =>
      `CASE WHEN list_has_any(${left}, ${right}) THEN true WHEN len(${left}) = 0 OR len(${right}) = 0 OR NOT (${hasNull(left!)} OR ${hasNull(right!)}) THEN false END`,
  ),
  define('array_distinct(array)', (site) => ({
    ...orderableArray(site),
    form: ([list]) => distinct(list!),
  })),
  define('array_compact(array)', (site) => {
    const array = arrayArgument(site, 0);
    return {
      args: [array],
      type: array.type,
      form: ([list]) => filterList(list!, (item) => `${item} IS NOT NULL`),
    };
  }),
  extreme('min'),
  extreme('max'),
  attach('array_append', (list, single) => `list_concat(${list}, ${single})`),
  attach('array_prepend', (list, single) => `list_concat(${single}, ${list})`),
  define('array_insert(array, position, element)', bindInsert),
  define('array_join(array, delimiter[, nullReplacement])', bindJoin),
  define('array_repeat(element, count)', (site) => ({
    args: [site.args[0]!, argumentAs(site, 1, INT)],
    type: arrayOf(site.args[0]!.type),
    form: ([element, count]) => `repeat([${element}], ${count})`,
  })),
  define('slice(array, start, length)', bindSlice),
  define('flatten(arrayOfArrays)', (site) => {
    const { type } = site.args[0]!;
    if (type.kind !== 'array' || type.element.kind !== 'array')
      throw wrongType(site, 0, 'an array of arrays');
    return {
      args: site.args,
      type: type.element,
      form: shared(([lists]) => `CASE WHEN NOT ${hasNull(lists!)} THEN flatten(${lists}) END`),
    };
  }),
  define('sort_array(array[, ascending])', (site) => {
    const { args, type } = orderableArray(site);
    const ascending = site.args.length === 1 || foldableArgument(site, 1, 'boolean');
    return {
      args,
      type,
      form: ([list]) =>
        ascending === null
          ? nativeCast('NULL', type)
          : ascending
            ? sortList(list!, type.element, 'ASC', 'FIRST')
            : sortList(list!, type.element, 'DESC', 'LAST'),
    };
  }),
  define(
    'shuffle(array)',
    (site) => {
      const array = arrayArgument(site, 0);
      return {
        args: [array],
        type: array.type,
        form: shared(
          ([list]) => `list_select(${list}, list_grade_up(${mapList(list!, () => 'random()')}))`,
        ),
      };
    },
    { volatile: true },
  ),
  define('sequence(start, stop[, step])', bindSequence),
];
