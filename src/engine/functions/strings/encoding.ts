import { SiltError } from '../../../errors.js';
import { BINARY, BOOLEAN, STRING } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { raise, raiseAbout } from '../../emit/quote.js';
import { joinList, mapList, once, unlessNull } from '../../emit/variables.js';
import { bindSearch } from '../conditional.js';
import {
  compiled,
  constantArgument,
  generic,
  native,
  nullOf,
  overloaded,
  scalar,
  shared,
  unsupported,
} from '../define.js';

/** Java's MIME encoder breaks lines after 76 characters. */
const toBase64: Form = ([bytes]) =>
  `rtrim(regexp_replace(to_base64(${bytes}), '.{76}', '\\0' || chr(13) || chr(10), 'g'), chr(13) || chr(10))`;

const BASE64 = '(?:[A-Za-z\\d+/]{4})*(?:[A-Za-z\\d+/]{2}(?:==)?|[A-Za-z\\d+/]{3}=?)?';

/** NULL for text that is not base 64, once `ignored` characters are dropped. */
function fromBase64(text: string, ignored: string): string {
  return once(
    `regexp_replace(${text}, '${ignored}', '', 'g')`,
    (digits) =>
      `CASE WHEN regexp_full_match(${digits}, '${BASE64}') THEN from_base64(${digits} || repeat('=', (4 - strlen(${digits}) % 4) % 4)) END`,
  );
}

const fromHex = (text: string): string =>
  `CASE WHEN regexp_full_match(${text}, '[[:xdigit:]]*') THEN unhex(${text}) END`;

function orMalformed(bytes: string, text: string, format: string): string {
  return `coalesce(${bytes}, ${raiseAbout('CONVERSION_INVALID_INPUT', "The value '", text, `' is not ${format}. Use try_to_binary to get NULL.`, BINARY)})`;
}

const BINARY_FORMATS = new Map<string, (text: string) => string>([
  ['hex', fromHex],
  ['base64', (text) => fromBase64(text, '\\s')],
  ['utf-8', (text) => `encode(${text})`],
  ['utf8', (text) => `encode(${text})`],
]);

function toBinary(name: string): FunctionDefinition {
  const tries = name.startsWith('try_');
  return compiled(`${name}(str[, fmt])`, [STRING, STRING], BINARY, (site) => {
    const format = site.args.length > 1 ? constantArgument(site, 1)?.toLowerCase() : 'hex';
    const read = BINARY_FORMATS.get(format ?? '');
    if (format === undefined || (!read && tries)) return nullOf(BINARY);
    if (!read)
      throw new SiltError(
        'DATATYPE_MISMATCH.INVALID_ARG_VALUE',
        `'${format}' is not a format of to_binary. Use 'hex', 'base64' or 'utf-8'.`,
      );
    return shared(([text]) => (tries ? read(text!) : orMalformed(read(text!), text!, format)));
  });
}

/** A character set, as its code units in hexadecimal. Each gives NULL for what it cannot hold. */
interface Charset {
  encode(text: string): string;
  decode(bytes: string): string;
}

const eachCharacter = (text: string, hex: (code: string) => string): string =>
  joinList(
    mapList(`regexp_extract_all(${text}, '(?s).')`, (character) =>
      once(`unicode(${character})`, hex),
    ),
  );
const eachUnit = (hex: string, pattern: string, code: (unit: string) => string): string =>
  `CASE WHEN regexp_full_match(${hex}, '(?:${pattern})*') THEN ${joinList(mapList(`regexp_extract_all(${hex}, '${pattern}')`, (unit) => `chr(CAST(${code(unit)} AS INTEGER))`))} END`;
const fromDigits = (hex: string): string => `CAST('0x' || ${hex} AS BIGINT)`;
const swapped = (hex: string): string => `regexp_replace(${hex}, '(..)(..)', '\\2\\1', 'g')`;

function singleByte(last: string): Charset {
  return {
    encode: (text) =>
      `CASE WHEN regexp_full_match(${text}, '[\\x00-\\x${last}F]*') THEN unhex(${eachCharacter(text, (code) => `printf('%02x', ${code})`)}) END`,
    decode: (bytes) => eachUnit(`hex(${bytes})`, last === '7' ? '[0-7].' : '..', fromDigits),
  };
}

const toUtf16 = (text: string): string =>
  eachCharacter(
    text,
    (code) =>
      `if(${code} < 65536, printf('%04x', ${code}), printf('%04x%04x', 55232 + ${code} // 1024, 56320 + ${code} % 1024))`,
  );
const fromUtf16 = (sql: string): string =>
  once(sql, (hex) =>
    eachUnit(hex, 'D[89AB]..D[C-F]..|[^D]...|D[0-7]..', (unit) =>
      once(
        fromDigits(unit),
        (code) =>
          `if(${code} < 65536, ${code}, (${code} // 65536 - 55232) * 1024 + ${code} % 1024)`,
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

export const ENCODING: readonly FunctionDefinition[] = [
  scalar('base64(bin)', [BINARY], STRING, toBase64),
  scalar(
    'unbase64(str)',
    [STRING],
    BINARY,
    shared(([text]) => orMalformed(fromBase64(text!, '[^A-Za-z\\d+/=]'), text!, 'base64')),
  ),
  scalar(
    'unhex(str)',
    [STRING],
    BINARY,
    shared(([text]) => fromHex(text!)),
  ),
  toBinary('to_binary'),
  toBinary('try_to_binary'),
  compiled('encode(str, charset)', [STRING, STRING], BINARY, (site) => transcode(site, 'encode')),
  overloaded(
    compiled('decode(bin, charset | expr, search, result, ...)', [BINARY, STRING], STRING, (site) =>
      transcode(site, 'decode'),
    ),
    generic('decode(expr, search, result, ...)', bindSearch),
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
