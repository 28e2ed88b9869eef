import {
  arrayOf,
  BOOLEAN,
  containsType,
  fieldsOf,
  mapOf,
  STRING,
  structOf,
  typeName,
} from '../../../protocol/types.js';
import type { DataType, MapType } from '../../../protocol/types.js';
import { castTo, unify } from '../../../sql/coercion.js';
import { intLiteral, stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { hasNull } from '../../emit/fragments.js';
import { nativeCast, raise } from '../../emit/quote.js';
import { mapList, once, unlessNull } from '../../emit/variables.js';
import { arrayArgument, checkTyped, mapArgument } from '../toolkit/arguments.js';
import { bindArguments, define } from '../toolkit/define.js';
import { mismatch, wrongOperands, wrongType } from '../toolkit/errors.js';
import { shared, strict, unaryLambda } from '../toolkit/forms.js';
import { matchingType } from './matching.js';

export function checkKeyType(key: DataType): void {
  if (containsType(key, ({ kind }) => kind === 'map' || kind === 'variant'))
    throw mismatch('INVALID_MAP_KEY_TYPE', `The key of a map cannot be ${typeName(key)}.`);
}

function contents(name: string, element: (type: MapType) => DataType): FunctionDefinition {
  return define(`${name}(map)`, (site) => {
    const map = mapArgument(site, 0);
    return {
      args: [map],
      type: arrayOf(element(map.type)),
      form: ([entries]) => `${name}(${entries})`,
    };
  });
}

function bindConcat(site: CallSite): Binding {
  if (site.args.some(({ type }) => type.kind !== 'map'))
    throw wrongOperands(site, 'maps', 'MAP_CONCAT_DIFF_TYPES');
  const args = unify(site.args, site.name);
  const type = args[0]?.type ?? mapOf(STRING, STRING);
  if (args.length === 0) return { args, type, form: () => nativeCast('map()', type) };
  return {
    args,
    type,
    form: strict(
      (maps) =>
        `map_from_entries(list_concat(${maps.map((map) => `map_entries(${map})`).join(', ')}))`,
    ),
  };
}

function bindFromArrays(site: CallSite): Binding {
  const args = [arrayArgument(site, 0), arrayArgument(site, 1)] as const;
  const type = mapOf(args[0].type.element, args[1].type.element);
  checkKeyType(type.key);
  const unequal = (keys: string, values: string): string =>
    raise(
      'KEY_VALUE_LENGTH_MISMATCH',
      `'map_from_arrays needs as many keys as values, not ', len(${keys}), ' and ', len(${values}), '.'`,
      type,
    );
  return {
    args,
    type,
    form: strict(
      ([keys, values]) =>
        `CASE WHEN len(${keys}) = len(${values}) THEN map(${keys}, ${values}) ELSE ${unequal(keys!, values!)} END`,
    ),
  };
}

function bindFromEntries(site: CallSite): Binding {
  const { element } = arrayArgument(site, 0).type;
  if (element.kind !== 'struct' || element.fields.length !== 2)
    throw wrongType(site, 0, 'an array of structs with two fields');
  const type = mapOf(element.fields[0]!.type, element.fields[1]!.type);
  checkKeyType(type.key);
  return {
    args: site.args,
    type,
    form: shared(
      ([entries]) => `CASE WHEN NOT ${hasNull(entries!)} THEN map_from_entries(${entries}) END`,
    ),
  };
}

function bindContainsKey(site: CallSite): Binding {
  checkTyped(site);
  const map = mapArgument(site, 0);
  const key = matchingType(site, map.type.key, site.args[1]!.type, 'MAP_FUNCTION_DIFF_TYPES');
  return {
    args: [castTo(site.call('map_keys', map), arrayOf(key)), castTo(site.args[1]!, key)],
    type: BOOLEAN,
    form: ([keys, wanted]) => `list_contains(${keys}, ${wanted})`,
  };
}

function bindStrToMap(site: CallSite): Binding {
  const { args } = bindArguments(site, [STRING, stringLiteral(','), stringLiteral(':')]);
  const [text, pairDelimiter, keyDelimiter] = args as [Expression, Expression, Expression];
  const halves = unaryLambda(STRING, (pair) =>
    site.call('split', pair, keyDelimiter, intLiteral(2)),
  );
  return {
    args: [site.call('split', text, pairDelimiter), halves, keyDelimiter],
    type: mapOf(STRING, STRING),
    form: ([pairs, , delimiter], context) =>
      unlessNull(
        [delimiter!],
        `map_from_entries(${mapList(pairs!, (pair) => once(context.apply(1, pair), (parts) => `row(${parts}[1], ${parts}[2])`))})`,
      ),
  };
}

export const MAPS: readonly FunctionDefinition[] = [
  contents('map_keys', ({ key }) => key),
  contents('map_values', ({ value }) => value),
  contents('map_entries', ({ key, value }) => structOf(fieldsOf({ key, value }))),
  define('map_concat([map, ...])', bindConcat),
  define('str_to_map(text[, pairDelimiter[, keyDelimiter]])', bindStrToMap),
  define('map_from_arrays(keys, values)', bindFromArrays),
  define('map_from_entries(entries)', bindFromEntries),
  define('map_contains_key(map, key)', bindContainsKey),
];
