import {
  arrayOf,
  field,
  fieldsOf,
  INT,
  mapOf,
  sameType,
  STRING,
  structOf,
  typeName,
  VARIANT,
  VOID,
} from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { literal, stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { member, packStruct } from '../../emit/fragments.js';
import { asText } from '../../emit/numbers.js';
import { mapList, once } from '../../emit/variables.js';
import { fieldTexts } from '../semi-structured/json-extract.js';
import { define } from '../toolkit/define.js';
import { mismatch, wrongOperands, wrongType, wrongValue } from '../toolkit/errors.js';
import { offsetOf, sameAs } from '../toolkit/forms.js';

function generator(signature: string, bind: (site: CallSite) => Binding): FunctionDefinition {
  return define(signature, bind, { role: 'generator' });
}

function bindExplode(site: CallSite): Binding {
  const { type } = site.args[0]!;
  if (type.kind !== 'array' && type.kind !== 'map') throw wrongType(site, 0, 'an array or a map');
  const isNumbered = site.name.startsWith('pos');
  const fields = fieldsOf({
    ...(isNumbered && { pos: INT }),
    ...(type.kind === 'array' ? { col: type.element } : { key: type.key, value: type.value }),
  });
  const row = (item: string, position: string): string =>
    packStruct(
      fields.map(({ name }) => name),
      [
        ...(isNumbered ? [offsetOf(position)] : []),
        ...(type.kind === 'array' ? [item] : [member(item, 0), member(item, 1)]),
      ],
    );
  return {
    args: site.args,
    type: arrayOf(structOf(fields)),
    form: ([items]) => mapList(type.kind === 'map' ? `map_entries(${items})` : items!, row),
  };
}

function bindInline(site: CallSite): Binding {
  const rows = site.args[0]!;
  if (rows.type.kind === 'array' && rows.type.element.kind === 'struct') return sameAs(rows);
  throw wrongType(site, 0, 'an array of structs');
}

function rowOf({ call }: CallSite, values: readonly Expression[]): Expression {
  return call(
    'named_struct',
    ...values.flatMap((value, index) => [stringLiteral(`col${index}`), value]),
  );
}

const MAX_STACK_ROWS = 10_000;

function bindStack(site: CallSite): Binding {
  const [count, ...values] = site.args;
  if (count!.kind !== 'literal' || count!.type.kind !== 'integer')
    throw wrongType(site, 0, 'a constant INT');
  const height = Number(count!.value);
  if (height < 1 || height > MAX_STACK_ROWS)
    throw wrongValue(site, 0, `from 1 to ${MAX_STACK_ROWS}`);
  const width = Math.ceil(values.length / height);
  const types = Array.from({ length: width }, () => VOID);
  values.forEach(({ type }, index) => {
    const known = types[index % width]!;
    if (known.kind === 'void') types[index % width] = type;
    else if (type.kind !== 'void' && !sameType(known, type)) {
      throw mismatch(
        'STACK_COLUMN_DIFF_TYPES',
        `Column ${index % width} of stack mixes ${typeName(known)} and ${typeName(type)}. Cast them to one type.`,
      );
    }
  });
  const rows = Array.from({ length: height }, (_, row) =>
    rowOf(
      site,
      types.map((type, index) => castTo(values[row * width + index] ?? literal(null, VOID), type)),
    ),
  );
  return sameAs(site.call('array', ...rows));
}

function bindJsonTuple(site: CallSite): Binding {
  if (site.args.some(({ type }) => type.kind !== 'string'))
    throw wrongOperands(site, 'strings', 'NON_STRING_TYPE');
  const names = site.args.slice(1).map((_, index) => `c${index}`);
  return {
    args: site.args,
    type: arrayOf(structOf(names.map((name) => field(name, STRING)))),
    form: ([json, ...keys], context) =>
      once(
        fieldTexts(json!, keys, context),
        (texts) =>
          `[${packStruct(
            names,
            names.map((_, index) => `${texts}[${index + 1}]`),
          )}]`,
      ),
  };
}

/** The members of an object or the items of an array. Any other variant has no rows. */
function bindVariantExplode(site: CallSite): Binding {
  const variant = site.args[0]!;
  if (variant.type.kind !== 'variant') throw wrongType(site, 0, 'a variant');
  const rows = (list: string, keyAndValue: (item: string) => string[]): string =>
    mapList(list, (item, position) =>
      packStruct(['pos', 'key', 'value'], [offsetOf(position), ...keyAndValue(item)]),
    );
  return {
    args: [
      castTo(variant, mapOf(STRING, VARIANT), 'try'),
      castTo(variant, arrayOf(VARIANT), 'try'),
    ],
    type: arrayOf(structOf(fieldsOf({ pos: INT, key: STRING, value: VARIANT }))),
    form: ([members, items]) =>
      `coalesce(${rows(`map_entries(${members})`, (entry) => [member(entry, 0), member(entry, 1)])}, ${rows(items!, (item) => [asText('NULL'), item])})`,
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
