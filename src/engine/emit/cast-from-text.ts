import {
  INTERVAL_UNIT_SIZE,
  intervalUnits,
  isFloating,
  isIntegral,
  isInterval,
  isTimestamp,
  typeName,
} from '../../protocol/types.js';
import type { DataType, IntervalType } from '../../protocol/types.js';
import { INTERVAL_SEPARATORS } from '../../sql/describe.js';
import type { Cast } from '../../sql/expression.js';
import { formatDate, parseDate, parseTimestamp } from '../values/text.js';
import { UNSUPPORTED } from './fragments.js';
import { nativeCast, quoteString, raiseAbout, tryCast, unquoteString } from './quote.js';
import { instantIn, toInstant, toWallClock, zoneOrNull } from './time-zone.js';
import { once } from './variables.js';

// The engine's own parsers accept much that Spark's refuse, so text passes a pattern first.

const BLANKS = '[\\x00-\\x20\\x7f]*';
const NUMBER = '[+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?';
const PLAIN_DATE = '\\d{4}-\\d\\d-\\d\\d';
const PLAIN_TIMESTAMP = `${PLAIN_DATE}(?:[ T](?:[01]\\d|2[0-3]):\\d\\d:\\d\\d(?:\\.\\d{1,6})?)?`;
const CLOCK =
  '([01]?\\d|2[0-3])(?::([0-5]?\\d)(?::([0-5]?\\d)(?:\\.(\\d{0,6})\\d*)? *([^\\d\\x00-\\x20].*?)?)?)?';
const TIMESTAMP = `^${BLANKS}(?:([+-]?\\d{4,6}(?:-\\d\\d?){0,2})|([+-]?\\d{4,6}-\\d\\d?-\\d\\d?[ T]|T|)${CLOCK})${BLANKS}$`;

/** The part of the text that matches, between blanks, or the empty string. */
function matching(text: string, pattern: string, suffix = ''): string {
  return `CASE WHEN regexp_full_match(${text}, '${pattern}') THEN ${text} ELSE regexp_extract(${text}, '^${BLANKS}(${pattern})${suffix}${BLANKS}$', 1) END`;
}

function parseFloating(text: string, to: DataType): string {
  const special = `regexp_extract(${text}, '^${BLANKS}([+-]NaN|(?i:nan|[+-]?inf|[+-]?infinity))${BLANKS}$', 1)`;
  const number = once(
    matching(text, NUMBER, '[dDfF]?'),
    (digits) =>
      `coalesce(${tryCast(digits, to)}, ${tryCast(`regexp_replace(${digits}, '[\\d.].*', 'inf')`, to)})`,
  );
  return `coalesce(${number}, ${tryCast(special, to)}, ${refusedSpelling(text, to)})`;
}

function parseBoolean(text: string): string {
  const is = (words: string): string =>
    `regexp_full_match(${text}, '(?i)${BLANKS}(${words})${BLANKS}')`;
  return `CASE WHEN ${is('t|true|y|yes|1')} THEN true WHEN ${is('f|false|n|no|0')} THEN false END`;
}

/** Fills in the month and day of `2024` or `2024-3`, and drops what follows the day. */
function wholeDate(text: string): string {
  return `regexp_extract(${text} || '-1-1', '^\\+?(-?\\d{4,}-\\d+-\\d+)', 1)`;
}

function parseDateText(text: string): string {
  const lenient = `regexp_extract(${text}, '(?s)^${BLANKS}([+-]?\\d{4,7}(?:-\\d\\d?(?:-\\d\\d?(?:[ T].*)?)?)?)${BLANKS}$', 1)`;
  return `TRY_CAST(CASE WHEN regexp_full_match(${text}, '${PLAIN_DATE}(?:[ T].*)?') THEN left(${text}, 10) ELSE ${wholeDate(lenient)} END AS DATE)`;
}

function parseTimestampText(text: string, to: DataType, timeZone: string): string {
  const isInstant = to.kind === 'timestamp';
  const local = (wallClock: string): string =>
    isInstant ? toInstant(wallClock, timeZone) : wallClock;
  const lenient = once(
    `regexp_extract(${text}, '${TIMESTAMP}', ['date', 'day', 'h', 'm', 's', 'f', 'zone'])`,
    (parts) => {
      const part = (name: string): string => `${parts}['${name}']`;
      const isTimeAlone = `${part('day')} = 'T' OR ${part('day')} = '' AND ${part('m')} <> ''`;
      const written = wholeDate(`${part('date')} || ${part('day')}`);
      const day = isInstant
        ? `CASE WHEN ${isTimeAlone} THEN strftime(${toWallClock('now()', timeZone)}, '%Y-%m-%d') ELSE ${written} END`
        : written;
      const clock = ['h', 'm', 's']
        .map((name) => `lpad(${part(name)}, 2, '0')`)
        .join(" || ':' || ");
      return once(
        `TRY_CAST(${day} || ' ' || ${clock} || '.' || rpad(${part('f')}, 6, '0') AS TIMESTAMP)`,
        (wallClock) => {
          const instant = instantIn(wallClock, zoneOrNull(part('zone')));
          return `CASE WHEN ${part('zone')} = '' THEN ${local(wallClock)} ${isInstant ? `ELSE ${instant}` : `WHEN ${instant} IS NOT NULL THEN ${wallClock}`} END`;
        },
      );
    },
  );
  return `CASE WHEN regexp_full_match(${text}, '${PLAIN_TIMESTAMP}') THEN ${local(`TRY_CAST(${text} AS TIMESTAMP)`)} ELSE ${lenient} END`;
}

const LATER_FIELDS = {
  year: '',
  month: '0?\\d|1[01]',
  day: '',
  hour: '[01]?\\d|2[0-3]',
  minute: '[0-5]?\\d',
  second: '[0-5]?\\d',
};

function parseInterval(text: string, type: IntervalType): string {
  const units = intervalUnits(type);
  const fields = units
    .map((unit, index) =>
      index ? `${INTERVAL_SEPARATORS[unit]}(${LATER_FIELDS[unit]})` : '(\\d+)',
    )
    .join('');
  const fraction = type.to === 'second' ? '(?:\\.(\\d{1,6})\\d{0,3})?' : '()';
  const wrapper = `(?i)^\\s*interval\\s+([+-]?)''(.*)''${typeName(type).slice('interval'.length).replaceAll(' ', '\\s+')}\\s*$`;
  const bare = `regexp_replace(${text}, '${wrapper}', '\\1\\2')`;
  const names = ['sign', ...units, 'fraction'].map(quoteString).join(', ');
  return once(
    `regexp_extract(${bare}, '^\\s*([+-]{0,2})${fields}${fraction}\\s*$', [${names}])`,
    (parts) => {
      const terms = units.map(
        (unit) => `TRY_CAST(${parts}['${unit}'] AS HUGEINT) * ${INTERVAL_UNIT_SIZE[unit]}`,
      );
      return tryCast(
        `(${terms.join(' + ')} + CAST(rpad(${parts}['fraction'], 6, '0') AS INTEGER)) * if(${parts}['sign'] IN ('-', '+-', '-+'), -1, 1)`,
        type,
      );
    },
  );
}

/** The numbers that Java reads and the engine does not: hexadecimal floats, and decimals in other scripts' digits. */
function refusedSpelling(text: string, to: DataType): string {
  const pattern = isFloating(to)
    ? '[+-]?0[xX][[:xdigit:].]+[pP][+-]?\\d+[dDfF]?'
    : '[-+.eE\\d]*[^\\P{Nd}0-9][-+.eE\\p{Nd}]*';
  const refusal = raiseAbout(
    UNSUPPORTED,
    "The number '",
    text,
    "' must be written with the digits 0 to 9.",
    to,
  );
  return `CASE WHEN regexp_full_match(${text}, '${BLANKS}${pattern}${BLANKS}') THEN ${refusal} END`;
}

/** The value that a text spells, or NULL. */
function parseText(text: string, to: DataType, timeZone: string): string {
  if (isIntegral(to)) return tryCast(matching(text, '[+-]?\\d+'), to);
  if (isFloating(to)) return parseFloating(text, to);
  if (isInterval(to)) return parseInterval(text, to);
  if (to.kind === 'decimal')
    return `coalesce(${tryCast(matching(text, NUMBER), to)}, ${refusedSpelling(text, to)})`;
  if (to.kind === 'boolean') return parseBoolean(text);
  return to.kind === 'date' ? parseDateText(text) : parseTimestampText(text, to, timeZone);
}

const DAYS_FROM_TODAY = new Map([
  ['yesterday', -1],
  ['today', 0],
  ['tomorrow', 1],
]);

/** The wall-clock time that a constant spells in the usual way, or names by a word. */
function constantWallClock(text: string, timeZone: string): string | undefined {
  if (new RegExp(`^${PLAIN_TIMESTAMP}$`).test(text) && parseTimestamp(text) !== undefined)
    return `CAST('${text}' AS TIMESTAMP)`;
  const word = text.trim().toLowerCase();
  const now = toWallClock('now()', timeZone);
  if (DAYS_FROM_TODAY.has(word))
    return `(date_trunc('day', ${now}) + to_days(${DAYS_FROM_TODAY.get(word)}))`;
  if (word === 'epoch') return 'make_timestamp(0)';
  return word === 'now' ? now : undefined;
}

/** Short SQL for a constant in its usual spelling, since the engine's parser is slow. */
function foldConstant(text: string, to: DataType, timeZone: string): string | undefined {
  if (isFloating(to))
    return /^(-?\d{1,20}(\.\d+)?|NaN|-?Infinity)$/.test(text)
      ? nativeCast(`'${text}'`, to)
      : undefined;
  if (to.kind === 'integer' || to.kind === 'long')
    return /^-?\d{1,9}$/.test(text) ? nativeCast(`'${text}'`, to) : undefined;
  if (to.kind === 'date') {
    const days = parseDate(text);
    if (days !== undefined && text.length === 10) return nativeCast(`'${formatDate(days)}'`, to);
  } else if (!isTimestamp(to)) {
    return undefined;
  }
  const micros =
    to.kind === 'timestamp' && /^\d{4}-.*:\d\d:[\d.]+(Z|[+-](0\d|1[0-7]):[0-5]\d)$/.test(text)
      ? parseTimestamp(text)
      : undefined;
  if (micros !== undefined) return `make_timestamptz(${micros})`;
  const wallClock = constantWallClock(text, timeZone);
  if (!wallClock || to.kind === 'timestamp_ntz') return wallClock;
  return to.kind === 'date' ? nativeCast(wallClock, to) : toInstant(wallClock, timeZone);
}

function failure(text: string, to: DataType, mode: Cast['mode']): string {
  const name = typeName(to);
  if (mode === 'literal')
    return raiseAbout('INVALID_TYPED_LITERAL', "'", text, `' is not a valid ${name}.`, to);
  const code = isInterval(to)
    ? 'INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING'
    : 'CAST_INVALID_INPUT';
  const malformed = raiseAbout(
    code,
    "The value '",
    text,
    `' cannot be cast to ${name}. Correct it, or use try_cast to get NULL.`,
    to,
  );
  if (to.kind !== 'decimal') return malformed;
  const tooLarge = raiseAbout(
    'NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION',
    '',
    text,
    ` does not fit ${name}. Use a wider type, or try_cast to get NULL.`,
    to,
  );
  return `CASE WHEN regexp_full_match(${text}, '${BLANKS}${NUMBER}${BLANKS}') THEN ${tooLarge} ELSE ${malformed} END`;
}

/** Spark's cast from a string to a type that is neither nested nor a variant. */
export function castFromText(
  sql: string,
  to: DataType,
  mode: Cast['mode'],
  timeZone: string,
): string {
  if (to.kind === 'binary') return `encode(${sql})`;
  const constant = unquoteString(sql);
  const folded = constant && foldConstant(constant, to, timeZone);
  if (folded) return folded;
  return once(sql, (text) => {
    const parsed = parseText(text, to, timeZone);
    return mode === 'try' ? parsed : `coalesce(${parsed}, ${failure(text, to, mode)})`;
  });
}
