import {
  BOOLEAN,
  containsType,
  isDatetime,
  isFloating,
  isInterval,
  isNested,
  LONG,
  STRING,
  typeName,
  VARIANT,
  VOID,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { describe } from '../../../sql/describe.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { fail, member, UNSUPPORTED } from '../../emit/fragments.js';
import { asText } from '../../emit/numbers.js';
import { nativeCast, raise } from '../../emit/quote.js';
import { ifPresent, once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { define, namedByFirst, operator, scalar } from '../toolkit/define.js';
import { mismatch, unsupported, wrongType } from '../toolkit/errors.js';
import { sameAs } from '../toolkit/forms.js';
import { extractFromText } from './json-extract.js';
import { EVERY_ELEMENT, invalidPath, pathArgument } from './json-path.js';
import { schemaOfJson, VARIANT_DIALECT } from './json-schema.js';
import { jsonDocument } from './json-text.js';
import { writeJson } from './json-write.js';
import { checkDepth, schemaArgument, textContext } from './text-options.js';
import { parseVariant, withoutTrailingZeros } from './variant-json.js';
import {
  castFromVariant,
  holds,
  SCALAR_KINDS,
  variantElement,
  variantField,
} from './variant-values.js';

function variantArgument(site: CallSite): Expression {
  const value = site.args[0]!;
  if (value.type.kind !== 'variant' && value.type.kind !== 'void')
    throw wrongType(site, 0, 'a variant');
  return castTo(value, VARIANT);
}

function tryParse(text: string): string {
  const colons = (value: string): string =>
    once(asText(value), (json) => `strlen(${json}) - strlen(replace(${json}, ':', ''))`);
  // The engine drops a repeated key, and a colon with it. Spark refuses one.
  const parsed = once(
    jsonDocument(text, { looseQuotes: [], nonNumbers: false }),
    (json) => `row(${parseVariant(json)}, ${colons(`json(${json})`)})`,
  );
  return once(
    parsed,
    (pair) =>
      `CASE WHEN ${colons(`CAST(${member(pair, 0)} AS JSON)`)} = ${member(pair, 1)} THEN ${member(pair, 0)} END`,
  );
}

const parse: Form = ([sql]) =>
  ifPresent(sql!, (text) => {
    const message = `concat(left(${text}, 200), ' is not valid JSON with distinct keys. Use try_parse_json to get NULL.')`;
    return `coalesce(${tryParse(text)}, ${raise('MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION', message, VARIANT)})`;
  });

function bindGet(site: CallSite, mode: 'ansi' | 'try'): Binding {
  const args = [variantArgument(site)];
  const type = site.args.length > 2 ? schemaArgument(site, 2) : VARIANT;
  if (
    containsType(
      type,
      (part) => isInterval(part) || (part.kind === 'map' && part.key.kind !== 'string'),
    )
  )
    throw mismatch('CAST_WITHOUT_SUGGESTION', `A variant cannot be cast to ${typeName(type)}.`);
  checkDepth(site.name, type);
  const steps = pathArgument(site, 1)?.map((step) => {
    if (step === EVERY_ELEMENT) throw invalidPath(site, describe(site.args[1]!));
    return step;
  });
  const form: Form = ([variant], context) => {
    const found = steps?.reduce(
      (value: string, step) =>
        typeof step === 'number' ? variantElement(value, step) : variantField(value, step.name),
      variant!,
    );
    return found ? castFromVariant(found, type, mode, context) : nativeCast('NULL', type);
  };
  return { args, type, form };
}

function bindColon(site: CallSite): Binding {
  const { kind } = site.args[0]!.type;
  if (kind === 'variant') return bindGet(site, 'ansi');
  if (kind !== 'string' && kind !== 'void') throw wrongType(site, 0, 'a variant or a JSON string');
  const path = pathArgument(site, 1) ?? [];
  return {
    args: [argumentAs(site, 0, STRING)],
    type: STRING,
    form: ([text]) => extractFromText(text!, path),
  };
}

function scalarSchema(variant: string): string {
  const named = Object.entries({ ...SCALAR_KINDS, INT: LONG, VARIANT_NULL: VOID }).map(
    ([kind, type]) => `WHEN ${holds(variant, kind)} THEN '${typeName(type).toUpperCase()}'`,
  );
  const decimal = once(
    withoutTrailingZeros(asText(variant)),
    (text) =>
      `printf('DECIMAL(%d,%d)', greatest(length(replace(ltrim(${text}, '-0'), '.', '')), 1), length(split_part(${text}, '.', 2)))`,
  );
  const refusal = fail(
    UNSUPPORTED,
    'schema_of_variant describes an object or an array only when it is parse_json of a literal.',
    STRING,
  );
  return `CASE ${named.join(' ')} WHEN ${holds(variant, 'DECIMAL')} THEN ${decimal} ELSE ${refusal} END`;
}

function bindSchemaOf(site: CallSite): Binding {
  const variant = variantArgument(site);
  const text =
    variant.kind === 'call' && variant.name === 'parse_json' ? variant.args[0] : undefined;
  if (text?.kind === 'literal' && typeof text.value === 'string')
    return sameAs(stringLiteral(schemaOfJson(text.value, VARIANT_DIALECT)));
  return { args: [variant], type: STRING, form: ([value]) => ifPresent(value!, scalarSchema) };
}

/** The engine turns a map into an array of entries, so a value that holds one goes through JSON. */
function bindToVariantObject({ args }: CallSite): Binding {
  const { type } = args[0]!;
  const has = (test: (part: DataType) => boolean): boolean => containsType(type, test);
  if (
    !isNested(type) ||
    has(
      (part) =>
        isInterval(part) ||
        part.kind === 'void' ||
        (part.kind === 'map' && part.key.kind !== 'string'),
    )
  )
    throw mismatch(
      'CAST_WITHOUT_SUGGESTION',
      `to_variant_object takes a struct, an array or a map with string keys, not ${typeName(type)}.`,
    );
  const viaJson = has(({ kind }) => kind === 'map');
  if (
    has(
      (part) =>
        part.kind === 'binary' ||
        part.kind === 'float' ||
        (viaJson && (isDatetime(part) || isFloating(part))),
    )
  )
    throw unsupported(
      `to_variant_object cannot keep the types in ${typeName(type)}. Use parse_json(to_json(value)).`,
    );
  const form: Form = ([value], context) =>
    viaJson
      ? once(
          once(value!, (whole) =>
            writeJson(whole, type, { ...textContext(context, type), keepsNullFields: true }),
          ),
          parseVariant,
        )
      : nativeCast(value!, VARIANT);
  return { args, type: VARIANT, form };
}

export const VARIANTS: readonly FunctionDefinition[] = [
  scalar('parse_json(json)', [STRING], VARIANT, parse),
  scalar('try_parse_json(json)', [STRING], VARIANT, ([text]) => tryParse(text!)),
  namedByFirst(
    2,
    define('variant_get(variant, path[, type])', (site) => bindGet(site, 'ansi')),
  ),
  namedByFirst(
    2,
    define('try_variant_get(variant, path[, type])', (site) => bindGet(site, 'try')),
  ),
  operator(':', bindColon),
  define('is_variant_null(variant)', (site) => ({
    args: [variantArgument(site)],
    type: BOOLEAN,
    form: ([value]) =>
      once(
        value!,
        (variant) => `${variant} IS NOT NULL AND variant_type(${variant}) = 'VARIANT_NULL'`,
      ),
  })),
  define('schema_of_variant(variant)', bindSchemaOf),
  define('to_variant_object(value)', bindToVariantObject),
];
