import type { ErrorCode } from '../../errors.js';
import { FALSE, stringLiteral, TRUE } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { FunctionRegistry } from '../../sql/function.js';
import type { FunctionDefinition } from '../../sql/function.js';
import { PERCENTILES } from './aggregates/percentiles.js';
import { PICKS } from './aggregates/picks.js';
import { STATISTICS } from './aggregates/statistics.js';
import { TOTALS } from './aggregates/totals.js';
import { WINDOWS } from './aggregates/windows.js';
import { ARRAYS } from './collections/arrays.js';
import { CONSTRUCTORS } from './collections/constructors.js';
import { ELEMENTS } from './collections/elements.js';
import { HIGHER_ORDER } from './collections/higher-order.js';
import { MAPS } from './collections/maps.js';
import { DATETIME_ARITHMETIC } from './datetime/arithmetic.js';
import { DATETIME_CONSTRUCTION } from './datetime/construction.js';
import { DATETIME_FIELDS } from './datetime/fields.js';
import { DATETIME_TEXT } from './datetime/text.js';
import { GROUPING_FUNCTIONS } from './generators/grouping.js';
import { GENERATORS } from './generators/rows.js';
import { DIGESTS } from './hashes/digests.js';
import { ROW_HASHES } from './hashes/row-hashes.js';
import { BITS } from './math/bits.js';
import { NUMBER_BASES } from './math/number-bases.js';
import { REAL_FUNCTIONS } from './math/real.js';
import { ROUNDING } from './math/rounding.js';
import { ARITHMETIC } from './operators/arithmetic.js';
import { ASSERTIONS } from './operators/assertions.js';
import { COMPARISONS } from './operators/comparisons.js';
import { CONDITIONAL } from './operators/conditional.js';
import { CONVERSION } from './operators/conversion.js';
import { LOGIC } from './operators/logic.js';
import { REGEX } from './regex/functions.js';
import { CSV } from './semi-structured/csv.js';
import { JSON_FUNCTIONS } from './semi-structured/json.js';
import { VARIANTS } from './semi-structured/variant.js';
import { RANDOM } from './session/random.js';
import { SETTINGS } from './session/settings.js';
import { BASIC_STRINGS } from './strings/basic.js';
import { CHARACTER_SETS } from './strings/charsets.js';
import { ENCODING } from './strings/encoding.js';
import { FORMAT_NUMBER } from './strings/format-number.js';
import { FORMAT_STRING } from './strings/format-string.js';
import { LETTER_CASE } from './strings/letter-case.js';
import { LETTERS } from './strings/letters.js';
import { LIKE } from './strings/like.js';
import { NUMBER_PICTURES } from './strings/number-pictures.js';
import { SLICING } from './strings/slicing.js';
import { URLS } from './strings/urls.js';

/** Every function, under the headings of the reference page. */
export const FUNCTION_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Predicates: [...COMPARISONS, ...LOGIC, ...LIKE],
  Conditional: [...CONDITIONAL, ...ASSERTIONS],
  Conversion: CONVERSION,
  Math: [...ARITHMETIC, ...ROUNDING, ...REAL_FUNCTIONS, ...BITS, ...NUMBER_BASES],
  String: [...BASIC_STRINGS, ...SLICING, ...LETTER_CASE, ...LETTERS, ...URLS],
  Formatting: [...FORMAT_NUMBER, ...FORMAT_STRING, ...NUMBER_PICTURES],
  Encoding: [...ENCODING, ...CHARACTER_SETS],
  'Regular expression': REGEX,
  'Date and time': [
    ...DATETIME_FIELDS,
    ...DATETIME_TEXT,
    ...DATETIME_ARITHMETIC,
    ...DATETIME_CONSTRUCTION,
  ],
  Hash: [...DIGESTS, ...ROW_HASHES],
  Session: SETTINGS,
  Random: RANDOM,
  Constructors: CONSTRUCTORS,
  'Elements and sizes': ELEMENTS,
  Arrays: ARRAYS,
  Maps: MAPS,
  'Higher-order': HIGHER_ORDER,
  JSON: JSON_FUNCTIONS,
  CSV,
  Variant: VARIANTS,
  Aggregates: [...TOTALS, ...PICKS],
  Statistics: [...STATISTICS, ...PERCENTILES],
  Windows: WINDOWS,
  Generators: GENERATORS,
  Grouping: GROUPING_FUNCTIONS,
};

export const FUNCTIONS = new FunctionRegistry(Object.values(FUNCTION_FAMILIES).flat());

const NO_SESSION = { timeZone: 'UTC', now: 0, catalog: '', schema: '' };

/** Builds a call in code, to a function that does not depend on the session. */
export function call(name: string, ...args: Expression[]): Expression {
  return FUNCTIONS.bind({ name, args, session: NO_SESSION });
}

function connected(name: string, conditions: readonly Expression[]): Expression | undefined {
  return conditions.length > 1
    ? FUNCTIONS.bind({ name, args: conditions, session: NO_SESSION })
    : conditions[0];
}

export function allOf(conditions: readonly Expression[]): Expression {
  return connected('and', conditions) ?? TRUE;
}

export function anyOf(conditions: readonly Expression[]): Expression {
  return connected('or', conditions) ?? FALSE;
}

/** `value`, but a SiltError for a row where `failed` is true. */
export function guard(
  value: Expression,
  failed: Expression,
  code: ErrorCode,
  message: Expression,
): Expression {
  return call('$guard', value, failed, stringLiteral(code), message);
}
