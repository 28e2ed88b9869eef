import type { FunctionDefinition } from '../../sql/function.js';
import { ARITHMETIC } from './arithmetic.js';
import { CONDITIONAL } from './conditional.js';
import { DATETIME_FIELDS } from './datetime/fields.js';
import { DATETIME_TEXT } from './datetime/text.js';
import { ASSERTIONS, CONVERSION } from './conversion.js';
import { DATETIME_ARITHMETIC } from './datetime/arithmetic.js';
import { DATETIME_CONSTRUCTION } from './datetime/construction.js';
import { HASHES } from './hashes/index.js';
import { BITS } from './math/bits.js';
import { REAL_FUNCTIONS } from './math/real.js';
import { ROUNDING } from './math/rounding.js';
import { REGEX } from './strings/regex.js';
import { PREDICATES } from './predicates.js';
import { SESSION } from './session.js';
import { BASIC_STRINGS } from './strings/basic.js';
import { ENCODING } from './strings/encoding.js';
import { FORMATTING } from './strings/formatting.js';
import { LETTERS } from './strings/letters.js';
import { NUMBER_PICTURES } from './strings/number-pictures.js';
import { URLS } from './strings/urls.js';
import { LETTER_CASE } from './strings/letter-case.js';
import { LIKE } from './strings/like.js';
import { SLICING } from './strings/slicing.js';

export const SCALAR_FAMILIES: Readonly<Record<string, readonly FunctionDefinition[]>> = {
  Predicates: [...PREDICATES, ...LIKE],
  Conditional: CONDITIONAL,
  Math: [...ARITHMETIC, ...ROUNDING, ...REAL_FUNCTIONS, ...BITS],
  Conversion: CONVERSION,
  String: [
    ...BASIC_STRINGS,
    ...SLICING,
    ...LETTER_CASE,
    ...LETTERS,
    ...ENCODING,
    ...FORMATTING,
    ...NUMBER_PICTURES,
    ...URLS,
  ],
  'Date and time': [
    ...DATETIME_FIELDS,
    ...DATETIME_TEXT,
    ...DATETIME_ARITHMETIC,
    ...DATETIME_CONSTRUCTION,
  ],
  'Regular expression': REGEX,
  Hash: HASHES,
  Session: [...SESSION, ...ASSERTIONS],
};
