import { STRING } from '../../../protocol/types.js';
import { UNSUPPORTED } from '../../emit/fragments.js';
import { quoteString, raiseAbout } from '../../emit/quote.js';
import { instantIn, toInstant, zoneOrNull } from '../../emit/time-zone.js';
import { once } from '../../emit/variables.js';
import { literalCharacter } from '../regex/characters.js';
import { unsupported } from '../toolkit/errors.js';
import { dateOrNull } from './calendar.js';
import { badPattern, readPattern } from './patterns.js';
import type { PatternPiece } from './patterns.js';
import { NAMED_ZONES } from './zone-names.js';

const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const SHORT_MONTHS = MONTHS.map((name) => name.slice(0, 3));

/** One field of a pattern: which part of a time it gives, what it matches, and its value. */
export interface Reader {
  readonly part:
    | 'year'
    | 'month'
    | 'day'
    | 'dayOfYear'
    | 'hour'
    | 'halfDayHour'
    | 'afternoon'
    | 'minute'
    | 'second'
    | 'micros'
    | 'zone';
  readonly pattern: string;
  value(text: string): string;
}

const integer = (text: string): string => `TRY_CAST(${text} AS INTEGER)`;

function bounded(part: Reader['part'], count: number, range: string, modulus?: number): Reader {
  const pattern =
    count === 1 ? `0*(?:${range.replaceAll('0[', '[').replaceAll('0\\d', '\\d')})` : range;
  return { part, pattern, value: (text) => integer(text) + (modulus ? ` % ${modulus}` : '') };
}

function zonePattern(letter: string, count: number): string {
  if (letter === 'V' || letter === 'z') return '[A-Za-z][\\w/+:-]*|[+-]\\d\\d:\\d\\d';
  if (letter === 'O' || (letter === 'Z' && count === 4)) return 'GMT(?:[+-]\\d\\d?(?::\\d\\d)?)?';
  const shape = letter === 'Z' && count < 4 ? 2 : count;
  const offset = [
    '\\d\\d(?:\\d\\d)?',
    '\\d{4}',
    '\\d\\d:\\d\\d',
    '\\d{4}(?:\\d\\d)?',
    '\\d\\d:\\d\\d(?::\\d\\d)?',
  ][shape - 1];
  return `[+-]${offset}${letter === 'X' || (letter === 'Z' && count === 5) ? '|Z' : ''}`;
}

export function readerFor(letter: string, count: number): Reader | undefined {
  switch (letter) {
    case 'y':
      if (count === 2)
        return { part: 'year', pattern: '\\d\\d', value: (text) => `2000 + ${integer(text)}` };
      return {
        part: 'year',
        pattern:
          count < 4 ? `-?\\d{${count},9}` : `\\d{${count}}|-\\d{${count},9}|\\+\\d{${count + 1},9}`,
        value: integer,
      };
    case 'M':
    case 'L': {
      if (count < 3) return bounded('month', count, '1[0-2]|0[1-9]');
      const value = (text: string): string =>
        `list_position(string_split('${SHORT_MONTHS.join()}', ','), lower(left(${text}, 3)))`;
      return { part: 'month', pattern: (count === 3 ? SHORT_MONTHS : MONTHS).join('|'), value };
    }
    case 'd':
      return bounded('day', count, '[12]\\d|3[01]|0[1-9]');
    case 'D':
      return { part: 'dayOfYear', pattern: `\\d{${count},3}`, value: integer };
    case 'H':
      return bounded('hour', count, '1\\d|2[0-3]|0\\d');
    case 'k':
      return bounded('hour', count, '1\\d|2[0-4]|0[1-9]', 24);
    case 'h':
      return bounded('halfDayHour', count, '1[0-2]|0[1-9]', 12);
    case 'K':
      return bounded('halfDayHour', count, '1[01]|0\\d');
    case 'a':
      return {
        part: 'afternoon',
        pattern: '[ap]m',
        value: (text) => `CAST(lower(nullif(${text}, '')) = 'pm' AS INTEGER)`,
      };
    case 'm':
    case 's':
      return bounded(letter === 'm' ? 'minute' : 'second', count, '[1-5]\\d|0\\d');
    case 'S':
      return {
        part: 'micros',
        pattern: `\\d{1,${count}}`,
        value: (text) => integer(`rpad(${text}, 6, '0')`),
      };
    default:
      return 'VzOXxZ'.includes(letter)
        ? {
            part: 'zone',
            pattern: zonePattern(letter, count),
            value: (text) => `if(${text} = 'z', 'Z', ${text})`,
          }
        : undefined;
  }
}

const NEVER = '[^\\x00-\\x{10ffff}]';

/**
 * In a run of digits, Java lets a field of no fixed width take all that the fixed ones after it do
 * not need. Whether that leaves the field at `index` with none.
 */
function isStarved(pieces: readonly PatternPiece[], index: number): boolean {
  const runs = pieces
    .slice(0, index + 1)
    .map((piece) => ('text' in piece ? ' ' : piece.letter.repeat(piece.count)));
  const widths = runs.map((run) => {
    if (/^(y|y{3,}|[MLdDHhKkms])$/.test(run)) return 'open';
    return /^(DD|SS+|\[)$/.test(run)
      ? 'bounded'
      : /^(yy|DDD|S|([MLdHhKkms])\2)$/.test(run)
        ? 'fixed'
        : 'other';
  });
  return /open( fixed)*( (open|bounded)| bounded fixed)$/.test(widths.join(' '));
}

function compilePattern(pattern: string): { regex: string; readers: Reader[] } {
  const readers: Reader[] = [];
  let open = 0;
  const pieces = readPattern(pattern).map((piece, index, all) => {
    if ('text' in piece) return [...piece.text].map(literalCharacter).join('');
    const { letter, count } = piece;
    if (letter === '[' || letter === ']') {
      open += letter === '[' ? 1 : -1;
      if (open < 0) throw badPattern(pattern, letter, 'is unmatched');
      return letter === '[' ? '(?:' : ')?';
    }
    const reader = readerFor(letter, count);
    if (!reader && letter !== 'G')
      throw badPattern(pattern, letter, 'can be written but not parsed');
    if (
      !reader ||
      readers.some(({ part }) => part === reader.part && part !== 'micros' && open === 0)
    )
      throw unsupported(
        `The pattern '${pattern}' cannot be parsed, as it has an era or gives one field twice.`,
      );
    readers.push(reader);
    return `(${isStarved(all, index) ? NEVER : reader.pattern})`;
  });
  return { regex: `(?i)^(${pieces.join('')}${')?'.repeat(open)})$`, readers };
}

export type Parts = (part: Reader['part']) => string | undefined;

function dateSql(part: Parts): string {
  const [month, day, dayOfYear] = [part('month'), part('day'), part('dayOfYear')];
  const year = `coalesce(${part('year') ?? 'NULL'}, 1970)`;
  if (!dayOfYear)
    return dateOrNull([
      year,
      ...[month, day].map((field) => (field ? `coalesce(${field}, 1)` : '1')),
    ]);
  return once(`${dateOrNull([year, '1', '1'])} + (${dayOfYear} - 1)`, (date) => {
    const agrees = [
      `dayofyear(${date}) = ${dayOfYear}`,
      month && `month(${date}) = ${month}`,
      day && `day(${date}) = ${day}`,
    ];
    return `CASE WHEN ${agrees.filter(Boolean).join(' AND ')} THEN ${date} END`;
  });
}

export function wallClockSql(part: Parts): string {
  const [hour, afternoon] = [part('hour'), part('afternoon')];
  const term = (value: string | undefined, micros: number): string =>
    value ? ` + coalesce(${value}, 0) * CAST(${micros} AS BIGINT)` : '';
  const hours = hour
    ? term(hour, 3600e6)
    : term(part('halfDayHour'), 3600e6) + term(afternoon, 12 * 3600e6);
  const time = `make_timestamp(epoch_us(${dateSql(part)})${hours}${term(part('minute'), 60e6)}${term(part('second'), 1e6)}${term(part('micros'), 1)})`;
  return hour && afternoon ? `CASE WHEN ${hour} // 12 = ${afternoon} THEN ${time} END` : time;
}

/** Java reads an abbreviation as a region, so PST in July means daylight time. */
function knownZone(name: string): string {
  const refusal = raiseAbout(
    UNSUPPORTED,
    'The zone abbreviation ',
    name,
    ' cannot be parsed. Use an offset or a region.',
    STRING,
  );
  const regions = NAMED_ZONES.map(
    ({ region, names }) =>
      `WHEN ${name} IN (${names.map(quoteString).join(', ')}) THEN '${region}'`,
  );
  return `CASE ${regions.join(' ')} WHEN ${name} NOT IN ('UTC', 'GMT') AND regexp_matches(${name}, '^[A-Za-z]{3,5}$') THEN ${refusal} ELSE ${zoneOrNull(name)} END`;
}

/** The time that a text gives by a Java pattern, or NULL. With no `timeZone` it has no zone either. */
export function parseDatetime(text: string, pattern: string, timeZone?: string): string {
  const { regex, readers } = compilePattern(pattern);
  const names = ['all', ...readers.map((_, index) => `f${index}`)].map(quoteString);
  return once(`regexp_extract(${text}, ${quoteString(regex)}, [${names.join(', ')}])`, (found) => {
    const part: Parts = (wanted) => {
      const values = readers.flatMap((reader, index) =>
        reader.part === wanted ? [reader.value(`nullif(${found}['f${index}'], '')`)] : [],
      );
      return values.length > 0 ? `coalesce(${values.join(', ')})` : undefined;
    };
    const wallClock = `CASE WHEN ${found}['all'] <> '' THEN ${wallClockSql(part)} END`;
    const zone = part('zone');
    if (timeZone === undefined) return wallClock;
    if (!zone) return toInstant(wallClock, timeZone);
    return instantIn(
      wallClock,
      once(
        zone,
        (name) =>
          `CASE WHEN ${name} IS NULL THEN ${quoteString(timeZone)} ELSE ${knownZone(name)} END`,
      ),
    );
  });
}
