// The ways in which people write numbers and times, as SQL that turns them into the usual one.
import {
  DATE,
  DOUBLE,
  DOUBLE_DIGITS,
  isFloating,
  isIntegral,
  isNested,
  isNumeric,
  LONG,
  STRING,
  TIMESTAMP_NTZ,
  VARIANT,
} from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { castSql } from '../emit/casts.js';
import { nativeCast, quoteString, tryCast } from '../emit/quote.js';
import { toInstant } from '../emit/time-zone.js';
import { once } from '../emit/variables.js';
import { parseVariant } from '../functions/semi-structured/variant-json.js';
import { parseDatetime } from '../functions/datetime/parse.js';
import type { DecimalMark, ReadOptions } from './options.js';

export type DateOrder = 'dayFirst' | 'monthFirst';

/** How to read the text of one column. */
export interface Reading {
  /** VOID while it has shown no value. */
  readonly type: DataType;
  /** An inferred type takes only what would have led to it: never a code, and never with digits lost. */
  readonly isInferred: boolean;
  readonly mark: DecimalMark;
  /** Numbers that could have the other mark, and so are not read. */
  readonly doubtful?: string;
  /** Without it, only dates that mean the same in both orders are read. */
  readonly order?: DateOrder;
  /** Takes times in ISO's spelling alone, for which the SQL is far shorter. */
  readonly isIso?: boolean;
}

export interface Locale extends Pick<ReadOptions, 'dateFormat' | 'timestampFormat'> {
  readonly timeZone: string;
}

const SPACES = ' \u00a0\u202f';
const MONTH_FORMATS = ['%b', '%B'].flatMap((month) => [
  `%d ${month} %Y`,
  `%d-${month}-%Y`,
  `${month} %d, %Y`,
  `${month} %d %Y`,
]);
const DAY =
  '\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}|\\d\\d?[ -][a-z]{3,9}[ -]\\d{4}|[a-z]{3,9} \\d\\d?,? \\d{4}';
const DATE_TEXT = '\\d{4}-\\d\\d-\\d\\d';
const CLOCK = '[ T](?:[01]\\d|2[0-3]):\\d\\d:\\d\\d(?:\\.\\d{1,6})?';
const OFFSET = '(?:Z|[+-][01]\\d:\\d\\d)';
const TIME = `(?i)^(${DAY})(?:(?:T|,? +)(\\d\\d?)(:\\d\\d)(:\\d\\d(?:\\.\\d+)?)?[${SPACES}]?([ap]m)? ?(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?$`;

/** A number such as 1,234, whose mark may be for decimals or for thousands. */
export const doubtfulNumber = (marks: string): string => `[-+−]?[1-9]\\d{0,2}[${marks}]\\d{3}`;

export const matches = (text: string, pattern: string): string =>
  `regexp_full_match(${text}, ${quoteString(pattern)})`;
export const trimmed = (text: string): string => `trim(${text}, '\t${SPACES}')`;
export const isBlank = (text: string): string => matches(text, `[\t${SPACES}]*`);
/** Leading zeros and the plus of a telephone number would be lost. */
export const isCode = (text: string): string => matches(text, '-?0\\d.*|\\+[\\d ]{7,}');
export const isBoolean = (text: string): string => `lower(${text}) IN ('true', 'false')`;
export const isIsoTime = (text: string): string =>
  matches(text, `${DATE_TEXT}(?:${CLOCK}${OFFSET}?)?`);
/** Much cheaper than finding that `isoTime` gives NULL. */
export const isTimeLike = (text: string): string => matches(text, TIME);
/** More than a timestamp holds. */
export const hasNanoseconds = (text: string): string =>
  matches(text, '.*:\\d\\d\\.\\d{6}0*[1-9].*');

/** A number with no grouping, leading zero or exponent, and at most `scale` decimals. */
function simpleNumber(mark: DecimalMark, scale?: number): string {
  return `-?(?:0|[1-9]\\d*)${scale === 0 ? '' : `(?:[${mark}]\\d{1,${scale ?? ''}})?`}`;
}

/**
 * Equal for texts that are sure to be read alike, unless the user gives a pattern for times: short
 * numbers of one form, and words that can be no number, boolean or time.
 */
export function spellingClass(text: string): string {
  const isShortNumber = `strlen(${text}) <= ${DOUBLE_DIGITS} AND ${matches(text, simpleNumber('.'))}`;
  const form = `concat('#', strlen(${text}), ' ', strpos(${text}, '.'), ${text} < '0', ${text} < '1', starts_with(${text}, '-0'))`;
  const mayBeTyped = matches(text, `(?is)[^a-df-z]*|\\W*(?:nan|inf|true|false|${DAY}).*`);
  return `CASE WHEN ${isShortNumber} THEN ${form} WHEN ${mayBeTyped} THEN '=' || ${text} ELSE 'words' END`;
}

/** A number with a decimal point and no grouping, or NULL. */
export function plainNumber(text: string, mark: DecimalMark): string {
  const grouping = `${mark === '.' ? ',' : '.'}${SPACES}'’`;
  const whole = `(?:\\d+|[1-9]\\d{0,2}(?:[${grouping}]\\d{3})+${mark === '.' ? '|[1-9]\\d?(?:,\\d\\d)+,\\d{3}' : ''})`;
  const fraction = `[${mark}]\\d+`;
  const plain = (number: string): string =>
    `translate(${number}, ${quoteString(`−${mark}${grouping}()`)}, '-.')`;
  return `CASE WHEN ${matches(text, `[-+−]?(?:${whole}(?:${fraction})?|${fraction})(?:[eE][-+]?\\d+)?|NaN|(?i:[-+]?inf(?:inity)?)`)} THEN ${plain(text)}
    WHEN ${matches(text, `\\(${whole}${fraction}\\)|${whole}${fraction}-`)} THEN '-' || ${plain(`rtrim(${text}, '-')`)} END`;
}

export const isLong = (number: string): string =>
  `(${matches(number, '[-+]?\\d+')} AND ${tryCast(number, LONG)} IS NOT NULL)`;

/** Whether a double keeps every digit. A number with an exponent is taken to have been one. */
export function fitsDouble(number: string): string {
  const digits = (text: string): string => `trim(regexp_replace(${text}, 'e.*|\\D', '', 'g'), '0')`;
  const double = tryCast(number, DOUBLE);
  return `CASE WHEN ${double} IS NULL THEN false WHEN strlen(${number}) <= ${DOUBLE_DIGITS} OR contains(lower(${number}), 'e') THEN true ELSE ${digits(number)} = ${digits(nativeCast(double, STRING))} END`;
}

/** A date, perhaps with a time, in ISO's spelling, or NULL. */
export function isoTime(text: string, order: DateOrder | undefined): string {
  const numeric = ['/', '.', '-'].flatMap((mark) =>
    [['%Y', '%m', '%d'], order === 'monthFirst' ? ['%m', '%d', '%Y'] : ['%d', '%m', '%Y']].map(
      (parts) => parts.join(mark),
    ),
  );
  const formats = (list: readonly string[]): string => `[${list.map(quoteString).join(', ')}]`;
  return once(
    `regexp_extract(${text}, ${quoteString(TIME)}, ['day', 'h', 'm', 's', 'half', 'zone'])`,
    (parts) => {
      const part = (name: string): string => `${parts}['${name}']`;
      const [yearFirst, yearLast] = [true, false].map((wanted) =>
        numeric.filter((format) => format.startsWith('%Y') === wanted),
      );
      const ordered = `try_strptime(${part('day')}, ${formats(yearLast!)})`;
      const day = `CASE WHEN ${matches(part('day'), '\\d{4}.*')} THEN try_strptime(${part('day')}, ${formats(yearFirst!)})
      ELSE coalesce(${order ? ordered : once(ordered, (date) => `CASE WHEN day(${date}) = month(${date}) THEN ${date} END`)}, try_strptime(${part('day')}, ${formats(MONTH_FORMATS)})) END`;
      const written = `TRY_CAST(${part('h')} AS INTEGER)`;
      const hour = `CASE WHEN ${part('half')} = '' THEN ${written} WHEN ${written} <= 12 THEN ${written} % 12 + if(lower(${part('half')}) = 'pm', 12, 0) END`;
      const clock = `' ' || lpad(CAST(${hour} AS VARCHAR), 2, '0') || ${part('m')} || coalesce(nullif(${part('s')}, ''), ':00') || replace(upper(${part('zone')}), 'UTC', 'Z')`;
      return `strftime(${day}, '%Y-%m-%d') || CASE WHEN ${part('h')} = '' THEN '' WHEN ${matches(`${part('h')} || ${part('m')} || ${part('s')}`, '(?:[01]?\\d|2[0-3])(?::[0-5]\\d)+(?:\\.\\d+)?')} THEN ${clock} END`;
    },
  );
}

/** The time that a text gives by the user's patterns, in ISO's spelling, or NULL. */
export function patternedTime(
  text: string,
  { dateFormat, timestampFormat, timeZone }: Locale,
): string {
  const hasZone = /[XxZzVO]/.test(timestampFormat?.replace(/'[^']*'/g, '') ?? '');
  const forms = [
    dateFormat &&
      `strftime(${parseDatetime(text, dateFormat)}, '${/[HhKk]/.test(dateFormat) ? '%Y-%m-%d %H:%M:%S.%f' : '%Y-%m-%d'}')`,
    timestampFormat &&
      `strftime(${parseDatetime(text, timestampFormat, hasZone ? timeZone : undefined)}, '%Y-%m-%d %H:%M:%S.%f${hasZone ? 'Z' : ''}')`,
  ];
  return `coalesce(${[...forms.filter(Boolean), 'CAST(NULL AS VARCHAR)'].join(', ')})`;
}

function readNumber(number: string, { type, isInferred }: Reading): string {
  if (isFloating(type))
    return isInferred
      ? `CASE WHEN ${fitsDouble(number)} THEN ${tryCast(number, type)} END`
      : tryCast(number, type);
  if (isInferred && isIntegral(type))
    return `CASE WHEN ${isLong(number)} THEN ${tryCast(number, type)} END`;
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const isExact = `${matches(number, `[-+]?\\d*(?:\\.\\d{0,${scale}}0*)?`)} OR contains(lower(${number}), 'e') AND ${nativeCast(nativeCast(tryCast(number, type), STRING), DOUBLE)} = ${tryCast(number, DOUBLE)}`;
  return `CASE WHEN ${isExact} THEN ${tryCast(number, type)} END`;
}

/** As in a cast, a TIMESTAMP_NTZ ignores any offset. */
function readTimestamp(iso: string, type: DataType, { timeZone }: Locale): string {
  const zone = '(:[\\d.]+)(?:Z|[+-][\\d:]+)$';
  if (type.kind === 'timestamp_ntz')
    return tryCast(`regexp_replace(${iso}, '${zone}', '\\1')`, type);
  return `CASE WHEN regexp_matches(${iso}, '${zone}') THEN ${tryCast(iso, type)} ELSE ${toInstant(tryCast(iso, TIMESTAMP_NTZ), timeZone)} END`;
}

function readAnySpelling(text: string, reading: Reading, locale: Locale): string {
  const { type, isInferred, mark, doubtful, order, isIso } = reading;
  const cast = (value: string, from: DataType): string =>
    castSql(value, from, type, 'try', locale.timeZone);
  const unless = (refusals: readonly (string | false | undefined)[], value: string): string =>
    refusals.some(Boolean)
      ? `CASE WHEN NOT (${refusals.filter(Boolean).join(' OR ')}) THEN ${value} END`
      : value;
  if (isNumeric(type))
    return unless(
      [isInferred && isCode(text), doubtful && matches(text, doubtful)],
      once(plainNumber(text, mark), (number) => readNumber(number, reading)),
    );
  const iso = (): string =>
    isIso
      ? `CASE WHEN ${isIsoTime(text)} THEN ${text} END`
      : `coalesce(${patternedTime(text, locale)}, ${isoTime(text, order)})`;
  switch (type.kind) {
    case 'date':
      return once(
        iso(),
        (time) =>
          `CASE WHEN ${matches(time, isInferred ? '.{10}' : '.{10}[ T0:.]*Z?')} THEN ${tryCast(`left(${time}, 10)`, DATE)} END`,
      );
    case 'timestamp':
    case 'timestamp_ntz':
      return unless(
        [isInferred && hasNanoseconds(text)],
        once(iso(), (time) => readTimestamp(time, type, locale)),
      );
    case 'boolean':
      return unless([isInferred && `NOT ${isBoolean(text)}`], cast(text, STRING));
    case 'binary':
      return `TRY(from_base64(${text}))`;
    case 'variant':
      return `CASE WHEN json_valid(${text}) THEN ${parseVariant(text)} END`;
    case 'void':
      return nativeCast('NULL', STRING);
    default:
      // A cast that fails names the part at fault, where a lenient one would make it NULL.
      return isNested(type)
        ? `CASE WHEN json_valid(${text}) THEN ${castSql(parseVariant(text), VARIANT, type, 'ansi', locale.timeZone)} END`
        : cast(text, STRING);
  }
}

function readUsualFraction(text: string, { type, mark }: Reading): string {
  const pointed = mark === '.' ? text : `replace(${text}, ',', '.')`;
  const value = tryCast(pointed, type);
  if (type.kind === 'decimal')
    return `CASE WHEN ${matches(text, simpleNumber(mark, type.scale))} THEN ${value} END`;
  const isShort = `strlen(${text}) <= ${DOUBLE_DIGITS}`;
  const starts = `${text} BETWEEN '1' AND ':' OR starts_with(${text}, '0.') OR ${text} BETWEEN '-1' AND '-:'`;
  const commonest = `WHEN ${isShort} AND (${starts}) AND NOT contains(${text}, '_') THEN ${value}`;
  // Programs print a double with just the digits that tell it from its neighbours.
  const keepsDigits = `${isShort} OR CAST(${value} AS VARCHAR) = ${pointed}`;
  return `CASE ${mark === '.' ? commonest : ''} WHEN ${matches(text, simpleNumber(mark))} AND (${keepsDigits}) THEN ${value} END`;
}

/** The engine's own cast, under a test so cheap that clean files cost little more than the cast. */
function readUsualSpelling(text: string, reading: Reading, locale: Locale): string | undefined {
  const { type, mark, doubtful } = reading;
  const value = tryCast(text, type);
  const when = (test: string, result = value): string => `CASE WHEN ${test} THEN ${result} END`;
  if (isIntegral(type)) return when(`CAST(${value} AS VARCHAR) = ${text}`);
  if (type.kind === 'boolean')
    return `CASE WHEN ${text} IN ('false', 'False', 'FALSE') THEN false WHEN ${text} IN ('true', 'True', 'TRUE') THEN true END`;
  if (isNumeric(type))
    return doubtful?.includes(mark) ? undefined : readUsualFraction(text, reading);
  if (locale.dateFormat ?? locale.timestampFormat) return undefined;
  if (type.kind === 'date') return when(`${text} LIKE '____-__-__'`);
  if (type.kind !== 'timestamp' && type.kind !== 'timestamp_ntz') return undefined;
  const clock = DATE_TEXT + CLOCK;
  const wallClock = tryCast(text, TIMESTAMP_NTZ);
  if (type.kind === 'timestamp_ntz') return when(matches(text, clock));
  return `CASE WHEN ${matches(text, clock)} THEN ${toInstant(wallClock, locale.timeZone)} WHEN ${matches(text, clock + OFFSET)} THEN ${value} END`;
}

/** The value of a text. A blank one is NULL, and `otherwise` stands for one that does not fit. */
export function readText(
  text: string,
  reading: Reading,
  locale: Locale,
  otherwise: (text: string) => string = () => 'NULL',
): string {
  if (reading.type.kind === 'string') return text;
  const usual = readUsualSpelling(text, reading, locale);
  // Were any of this written twice, the engine would compute it beforehand for every row.
  const any = once(
    trimmed(text),
    (bare) =>
      `CASE WHEN ${bare} <> '' THEN coalesce(${readAnySpelling(bare, reading, locale)}, ${otherwise(bare)}) END`,
  );
  return usual ? `coalesce(${usual}, ${any})` : any;
}
