import { SiltError } from '../../../errors.js';
import type { ErrorCode } from '../../../errors.js';
import { INT, isIntegral, mapOf, typeName } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { describe } from '../../../sql/describe.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { raise } from '../../emit/quote.js';
import { argumentAs, arrayArgument, mapArgument } from '../toolkit/arguments.js';
import { define, operator } from '../toolkit/define.js';
import { wrongType } from '../toolkit/errors.js';
import { sameAs, shared } from '../toolkit/forms.js';
import { tightMatchingType } from './matching.js';

function outOfBounds(
  code: ErrorCode,
  list: string,
  index: string,
  element: DataType,
  remedy: string,
): string {
  const message = `concat('The index ', ${index}, ' is outside an array of ', len(${list}), ' elements. Use ${remedy} to get NULL.')`;
  return `WHEN ${list} IS NOT NULL AND ${index} IS NOT NULL THEN ${raise(code, message, element)}`;
}

function bindMapValue(site: CallSite): Binding {
  const map = mapArgument(site, 0);
  return {
    args: [map, argumentAs(site, 1, map.type.key)],
    type: map.type.value,
    form: ([entries, key]) => `map_extract_value(${entries}, ${key})`,
  };
}

/** Counts from 0. */
function bindOffset(site: CallSite, checked: boolean): Binding {
  const array = arrayArgument(site, 0);
  const type = array.type.element;
  const index = site.args[1]!;
  if (checked && !isIntegral(index.type) && index.type.kind !== 'void')
    throw wrongType(site, 1, 'an integer');
  const form: Form = ([list, offset]) =>
    `CASE WHEN ${offset} >= 0 AND ${offset} < len(${list}) THEN list_extract(${list}, ${offset} + 1) ${checked ? outOfBounds('INVALID_ARRAY_INDEX', list!, offset!, type, 'get') : ''} END`;
  return { args: [array, argumentAs(site, 1, INT)], type, form: shared(form) };
}

/** Counts from 1, or back from -1. */
function bindElementAt(site: CallSite, checked: boolean): Binding {
  const collection = site.args[0]!;
  if (collection.type.kind === 'map') {
    const key = tightMatchingType(
      site,
      collection.type.key,
      site.args[1]!.type,
      'MAP_FUNCTION_DIFF_TYPES',
    );
    return bindMapValue({
      ...site,
      args: [castTo(collection, mapOf(key, collection.type.value)), site.args[1]!],
    });
  }
  if (collection.type.kind !== 'array') throw wrongType(site, 0, 'an array or a map');
  const type = collection.type.element;
  if (!['byte', 'short', 'integer'].includes(site.args[1]!.type.kind))
    throw wrongType(site, 1, 'an int');
  const form: Form = ([list, index]) =>
    `CASE WHEN ${index} = 0 AND ${list} IS NOT NULL THEN ${fail('INVALID_INDEX_OF_ZERO', `The index in ${site.name} counts from 1 or from -1, so it cannot be 0.`, type)}
     WHEN ${index} BETWEEN -len(${list}) AND len(${list}) THEN list_extract(${list}, ${index})
     ${checked ? outOfBounds('INVALID_ARRAY_INDEX_IN_ELEMENT_AT', list!, index!, type, 'try_element_at') : ''} END`;
  return { args: [collection, argumentAs(site, 1, INT)], type, form: shared(form) };
}

function bindSubscript(site: CallSite): Binding {
  const operand = site.args[0]!;
  if (operand.type.kind === 'map') return bindMapValue(site);
  if (operand.type.kind === 'array') return bindOffset(site, true);
  throw new SiltError(
    operand.type.kind === 'struct'
      ? 'INVALID_EXTRACT_FIELD_TYPE'
      : 'INVALID_EXTRACT_BASE_FIELD_TYPE',
    `${describe(operand)} is ${typeName(operand.type)}, so it has no element ${describe(site.args[1]!)}.`,
  );
}

function bindSize(site: CallSite): Binding {
  const collection = site.args[0]!;
  const { kind } = collection.type;
  if (kind === 'void') return sameAs(castTo(collection, INT));
  if (kind !== 'array' && kind !== 'map') throw wrongType(site, 0, 'an array or a map');
  return {
    args: [collection],
    type: INT,
    form: ([value]) => asInt(`${kind === 'map' ? 'cardinality' : 'len'}(${value})`),
  };
}

export const ELEMENTS: readonly FunctionDefinition[] = [
  operator('[]', bindSubscript),
  define('get(array, index)', (site) => bindOffset(site, false)),
  define('element_at(collection, indexOrKey)', (site) => bindElementAt(site, true)),
  define('try_element_at(collection, indexOrKey)', (site) => bindElementAt(site, false)),
  define('size|cardinality(collection)', bindSize),
  define('array_size(array)', (site) => bindSize({ ...site, args: [arrayArgument(site, 0)] })),
];
