import { SiltError } from '../../../errors.js';
import {
  arrayOf,
  field,
  INT,
  mapOf,
  sameType,
  STRING,
  structOf,
  typeName,
  VARIANT,
  VOID,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { literal, stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { freshVariable } from '../../emit/variables.js';
import { checkArity, generic, wrongType } from '../define.js';

type Column = readonly [name: string, type: DataType, sql: string];

function generator(text: string, bind: (site: CallSite) => Binding): FunctionDefinition {
  return generic(text, bind, { role: 'generator' });
}

function bindExplode(site: CallSite): Binding {
  checkArity(site, 1);
  const { type } = site.args[0]!;
  if (type.kind !== 'array' && type.kind !== 'map') throw wrongType(site, 0, 'an array or a map');
  const [item, index] = [freshVariable(), freshVariable()];
  const isNumbered = site.name.startsWith('pos');
  const columns: Column[] =
    type.kind === 'array'
      ? [['col', type.element, item]]
      : [
          ['key', type.key, `struct_extract_at(${item}, 1)`],
          ['value', type.value, `struct_extract_at(${item}, 2)`],
        ];
  if (isNumbered) columns.unshift(['pos', INT, `CAST(${index} - 1 AS INTEGER)`]);
  const row = `{${columns.map(([name, , sql]) => `'${name}': ${sql}`).join(', ')}}`;
  return {
    args: site.args,
    type: arrayOf(structOf(columns.map(([name, member]) => field(name, member)))),
    form: ([items]) =>
      `list_transform(${type.kind === 'map' ? `map_entries(${items})` : items}, lambda ${isNumbered ? `${item}, ${index}` : item}: ${row})`,
  };
}

function asRows(rows: Expression): Binding {
  return { args: [rows], type: rows.type, form: ([list]) => list! };
}

function bindInline(site: CallSite): Binding {
  checkArity(site, 1);
  const rows = site.args[0]!;
  if (rows.type.kind === 'array' && rows.type.element.kind === 'struct') return asRows(rows);
  throw wrongType(site, 0, 'an array of structs');
}

function rowOf({ call }: CallSite, prefix: string, values: readonly Expression[]): Expression {
  return call(
    'named_struct',
    ...values.flatMap((value, index) => [stringLiteral(`${prefix}${index}`), value]),
  );
}

const MAX_STACK_ROWS = 10_000;

function bindStack(site: CallSite): Binding {
  checkArity(site, 2, Infinity);
  const [count, ...values] = site.args;
  if (count!.kind !== 'literal' || count!.type.kind !== 'integer')
    throw wrongType(site, 0, 'a constant INT');
  const height = Number(count!.value);
  if (height < 1 || height > MAX_STACK_ROWS)
    throw new SiltError(
      'DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE',
      `stack makes from 1 to ${MAX_STACK_ROWS} rows, not ${height}.`,
    );
  const width = Math.ceil(values.length / height);
  const types = Array.from({ length: width }, () => VOID);
  values.forEach(({ type }, index) => {
    const known = types[index % width]!;
    if (known.kind === 'void') types[index % width] = type;
    else if (type.kind !== 'void' && !sameType(known, type)) {
      throw new SiltError(
        'DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES',
        `Column ${index % width} of stack mixes ${typeName(known)} and ${typeName(type)}. Cast them to one type.`,
      );
    }
  });
  const rows = Array.from({ length: height }, (_, row) =>
    rowOf(
      site,
      'col',
      types.map((type, index) => castTo(values[row * width + index] ?? literal(null, VOID), type)),
    ),
  );
  return asRows(site.call('array', ...rows));
}

function bindJsonTuple(site: CallSite): Binding {
  checkArity(site, 2, Infinity);
  if (site.args.some(({ type }) => type.kind !== 'string'))
    throw new SiltError(
      'DATATYPE_MISMATCH.NON_STRING_TYPE',
      'Every argument of json_tuple must be a string.',
    );
  const [json, ...keys] = site.args;
  const values = keys.map((key, index) => {
    if (key.kind === 'literal' && key.value === null) return literal(null, STRING);
    if (key.kind !== 'literal' || !/^(?!\*$)[^'?]+$/.test(String(key.value)))
      throw wrongType(site, index + 1, "a constant key with no ' or ? in it");
    return site.call('get_json_object', json!, stringLiteral(`$['${key.value}']`));
  });
  return asRows(site.call('array', rowOf(site, 'c', values)));
}

/** The members of an object or the items of an array. Any other variant has no rows. */
function bindVariantExplode(site: CallSite): Binding {
  checkArity(site, 1);
  const variant = site.args[0]!;
  if (variant.type.kind !== 'variant') throw wrongType(site, 0, 'a variant');
  const [item, index] = [freshVariable(), freshVariable()];
  const rows = (list: string, key: string, value: string): string =>
    `list_transform(${list}, lambda ${item}, ${index}: {'pos': CAST(${index} - 1 AS INTEGER), 'key': ${key}, 'value': ${value}})`;
  return {
    args: [
      castTo(variant, mapOf(STRING, VARIANT), 'try'),
      castTo(variant, arrayOf(VARIANT), 'try'),
    ],
    type: arrayOf(structOf([field('pos', INT), field('key', STRING), field('value', VARIANT)])),
    form: ([members, items]) =>
      `coalesce(${rows(`map_entries(${members})`, `struct_extract_at(${item}, 1)`, `struct_extract_at(${item}, 2)`)}, ${rows(items!, 'CAST(NULL AS VARCHAR)', item)})`,
  };
}

export const GENERATORS: readonly FunctionDefinition[] = [
  ...['explode', 'explode_outer', 'posexplode', 'posexplode_outer'].map((name) =>
    generator(`${name}(collection)`, bindExplode),
  ),
  ...['inline', 'inline_outer'].map((name) => generator(`${name}(arrayOfStructs)`, bindInline)),
  ...['variant_explode', 'variant_explode_outer'].map((name) =>
    generator(`${name}(variant)`, bindVariantExplode),
  ),
  generator('stack(rows, expr, ...)', bindStack),
  generator('json_tuple(json, key, ...)', bindJsonTuple),
];
