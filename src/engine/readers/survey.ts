import { STRING } from '../../protocol/types.js';
import { quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';
import type { DecimalMark } from './options.js';
import type { TextColumn, TextSource } from './source.js';
import {
  doubtfulNumber,
  fitsDouble,
  hasNanoseconds,
  isBoolean,
  isCode,
  isIsoTime,
  isLong,
  isoTime,
  isTimeLike,
  matches,
  patternedTime,
  plainNumber,
  spellingClass,
  trimmed,
} from './spellings.js';
import type { DateOrder, Locale } from './spellings.js';

/** A value, with the position of its file. */
export interface Example {
  readonly file: number;
  readonly text: string;
}

/** What a column's values are if read with one decimal mark. */
export interface NumberFacts {
  readonly count: number;
  readonly areLongs: boolean;
  readonly areDoubles: boolean;
  /** Whether some have an exponent, or are not finite. */
  readonly areInexact: boolean;
  readonly wholeDigits: number;
  readonly scale: number;
  /** One in which this mark could as well group thousands. */
  readonly doubtful: Example | null;
}

/** What the values of a column show, blank ones aside. Those that are spelled alike count once. */
export interface Facts {
  readonly count: number;
  readonly areBooleans: boolean;
  readonly hasCode: boolean;
  readonly numbers: Readonly<Record<DecimalMark, NumberFacts>>;
  /** How many are dates in each order. */
  readonly dates: Readonly<Record<DateOrder, number>>;
  /** One that is a different date in each order. */
  readonly doubtfulDate: Example | null;
  readonly areIsoTimes: boolean;
  readonly hasTime: boolean;
  readonly hasNanoseconds: boolean;
}

const object = (members: Readonly<Record<string, string>>): string =>
  `json_object(${Object.entries(members)
    .map(([name, sql]) => `${quoteString(name)}, ${sql}`)
    .join(', ')})`;

/** An aggregate that gives an `Example` as JSON. */
export function example(condition: string, text: string): string {
  return `any_value(CASE WHEN ${condition} THEN ${object({ file: 'file', text })} END)`;
}

function numberFacts(number: string, mark: DecimalMark): string {
  return object({
    count: `count(${number})`,
    areLongs: `bool_and(${isLong(number)})`,
    areDoubles: `bool_and(${fitsDouble(number)})`,
    areInexact: `bool_or(${matches(number, '.*[a-zA-Z].*')})`,
    wholeDigits: `max(strlen(ltrim(split_part(${number}, '.', 1), '+-0')))`,
    scale: `max(strlen(split_part(${number}, '.', 2)))`,
    doubtful: example(matches('text', doubtfulNumber(mark)), 'text'),
  });
}

/** Looks at the first `limit` rows, or at all. A column with no value gets no facts. */
export async function survey(
  job: Job,
  source: TextSource,
  columns: readonly TextColumn[],
  locale: Locale,
  limit?: number,
): Promise<Map<TextColumn, Facts>> {
  if (columns.length === 0) return new Map();
  const rows = limit ? `SELECT * FROM (${source.rows}) LIMIT ${limit}` : source.rows;
  const lists = `SELECT file, unnest(range(${columns.length})) AS position, unnest([${columns.map(({ sql, isList }) => (isList ? sql : `[${sql}]`)).join(', ')}]) AS texts FROM (${rows})`;
  const values = `SELECT file, position, unnest(texts) AS value FROM (${lists})`;
  // The tests below are slow, so one value stands for all that are like it.
  const likeness = (locale.dateFormat ?? locale.timestampFormat) ? 'value' : spellingClass('value');
  const texts = `SELECT file, position, ${trimmed('any_value(value)')} AS text FROM (${values}) WHERE value IS NOT NULL GROUP BY file, position, ${likeness}`;
  const time = (order: DateOrder): string =>
    `coalesce(${patternedTime('text', locale)}, CASE WHEN ${isTimeLike('text')} THEN ${isoTime('text', order)} END) AS ${order}`;
  const read = `SELECT *, ${time('dayFirst')}, ${time('monthFirst')} FROM (SELECT *, ${plainNumber('text', '.')} AS point, ${plainNumber('text', ',')} AS comma FROM (${texts}) WHERE text <> '')`;
  const facts = object({
    count: 'count(*)',
    areBooleans: `bool_and(${isBoolean('text')})`,
    // Digits in groups of three also make addresses and telephone numbers.
    hasCode: `bool_or(${isCode('text')}) OR bool_and(${matches('text', '\\d+(?:[. ]\\d{3}){2,}')})`,
    numbers: object({ '.': numberFacts('point', '.'), ',': numberFacts('comma', ',') }),
    dates: object({ dayFirst: 'count(dayFirst)', monthFirst: 'count(monthFirst)' }),
    doubtfulDate: example('dayFirst <> monthFirst', 'text'),
    areIsoTimes: `bool_and(${isIsoTime('text')})`,
    hasTime: 'bool_or(strlen(coalesce(dayFirst, monthFirst)) > 10)',
    hasNanoseconds: `bool_or(${hasNanoseconds('text')})`,
  });
  const found = await job.query(
    `SELECT CAST(position AS VARCHAR), CAST(${facts} AS VARCHAR) FROM (${read}) GROUP BY position`,
    [STRING, STRING],
  );
  return new Map(
    (found as [string, string][]).map(([position, json]) => [
      columns[Number(position)]!,
      JSON.parse(json) as Facts,
    ]),
  );
}
