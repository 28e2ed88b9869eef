import { SiltError } from '../../../errors.js';
import { BINARY, BOOLEAN, STRING } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { characters } from '../../emit/fragments.js';
import { raise } from '../../emit/quote.js';
import { joinList, mapList, once, unlessNull } from '../../emit/variables.js';
import { bindDecode } from '../operators/conditional.js';
import { constantArgument } from '../toolkit/arguments.js';
import { compiled, define, overloaded, scalar } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { native, nullOf, shared } from '../toolkit/forms.js';

/** A character set, as its code units in hexadecimal. Each gives NULL for what it cannot hold. */
interface Charset {
  encode(text: string): string;
  decode(bytes: string): string;
}

const eachCharacter = (text: string, hex: (code: string) => string): string =>
  joinList(mapList(characters(text), (character) => once(`unicode(${character})`, hex)));

const eachUnit = (hex: string, pattern: string, code: (unit: string) => string): string =>
  `CASE WHEN regexp_full_match(${hex}, '(?:${pattern})*') THEN ${joinList(mapList(`regexp_extract_all(${hex}, '${pattern}')`, (unit) => `chr(CAST(${code(unit)} AS INTEGER))`))} END`;

const hexValue = (digits: string): string => `CAST('0x' || ${digits} AS BIGINT)`;
const swapped = (hex: string): string => `regexp_replace(${hex}, '(..)(..)', '\\2\\1', 'g')`;

function singleByte(last: string): Charset {
  return {
    encode: (text) =>
      `CASE WHEN regexp_full_match(${text}, '[\\x00-\\x${last}F]*') THEN unhex(${eachCharacter(text, (code) => `printf('%02x', ${code})`)}) END`,
    decode: (bytes) => eachUnit(`hex(${bytes})`, last === '7' ? '[0-7].' : '..', hexValue),
  };
}

/** A code past U+FFFF takes two units, each with ten of its bits. */
const toUtf16 = (text: string): string =>
  eachCharacter(
    text,
    (code) =>
      `if(${code} < 65536, printf('%04x', ${code}), printf('%04x%04x', ${0xd800 - 0x40} + ${code} // 1024, ${0xdc00} + ${code} % 1024))`,
  );

const fromUtf16 = (sql: string): string =>
  once(sql, (hex) =>
    eachUnit(hex, 'D[89AB]..D[C-F]..|[^D]...|D[0-7]..', (unit) =>
      once(
        hexValue(unit),
        (code) =>
          `if(${code} < 65536, ${code}, (${code} // 65536 - ${0xd800 - 0x40}) * 1024 + ${code} % 1024)`,
      ),
    ),
  );

const CHARSETS = new Map<string, Charset>([
  ['utf-8', { encode: (text) => `encode(${text})`, decode: (bytes) => `try(decode(${bytes}))` }],
  ['us-ascii', singleByte('7')],
  ['iso-8859-1', singleByte('F')],
  [
    'utf-16be',
    { encode: (text) => `unhex(${toUtf16(text)})`, decode: (bytes) => fromUtf16(`hex(${bytes})`) },
  ],
  [
    'utf-16le',
    {
      encode: (text) => `unhex(${swapped(toUtf16(text))})`,
      decode: (bytes) => fromUtf16(swapped(`hex(${bytes})`)),
    },
  ],
  [
    'utf-16',
    {
      encode: (text) => `unhex(if(${text} = '', '', 'FEFF') || ${toUtf16(text)})`,
      decode: (bytes) =>
        fromUtf16(
          `regexp_replace(if(starts_with(hex(${bytes}), 'FFFE'), ${swapped(`hex(${bytes})`)}, hex(${bytes})), '^FEFF', '')`,
        ),
    },
  ],
]);

function transcode(site: CallSite, direction: keyof Charset): Form {
  const type = direction === 'encode' ? BINARY : STRING;
  const name = constantArgument(site, 1)?.toLowerCase();
  if (name === undefined) return nullOf(type);
  const charset = CHARSETS.get(name);
  if (name === 'utf-32') throw unsupported('UTF-32 is not supported. Use UTF-8 or UTF-16.');
  if (!charset)
    throw new SiltError(
      'INVALID_PARAMETER_VALUE.CHARSET',
      `'${name}' is not a character set. Use one of ${[...CHARSETS.keys()].join(', ')}.`,
    );
  const failure = raise(
    'MALFORMED_CHARACTER_CODING',
    `'${direction} met a value that is not valid in ${name}.'`,
    type,
  );
  return shared(([value]) =>
    unlessNull([value!], `coalesce(${charset[direction](value!)}, ${failure})`),
  );
}

export const CHARACTER_SETS: readonly FunctionDefinition[] = [
  compiled('encode(str, charset)', [STRING, STRING], BINARY, (site) => transcode(site, 'encode')),
  overloaded(
    compiled('decode(bin, charset)', [BINARY, STRING], STRING, (site) => transcode(site, 'decode')),
    define('decode(expr, search, result, ...)', bindDecode),
    ({ args }) => args.length > 2,
  ),
  scalar(
    'is_valid_utf8(str)',
    [BINARY],
    BOOLEAN,
    shared(([bytes]) => unlessNull([bytes!], `try(decode(${bytes})) IS NOT NULL`)),
  ),
  scalar(
    'try_validate_utf8(str)',
    [BINARY],
    STRING,
    shared(([bytes]) => `try(decode(${bytes}))`),
  ),
  scalar('validate_utf8(str)', [BINARY], STRING, native('decode')),
];
