import {
  BOOLEAN,
  DATE,
  decimal,
  DOUBLE,
  isDatetime,
  isNumeric,
  LONG,
  MAX_PRECISION,
  STRING,
  TIMESTAMP,
  VOID,
} from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { DecimalMark, ReadOptions } from './options.js';
import type { TextColumn, TextSource } from './source.js';
import { doubtfulNumber } from './spellings.js';
import type { DateOrder, Reading } from './spellings.js';
import type { Example, Facts, NumberFacts } from './survey.js';

/** A reading, with any value that it cannot take because the files leave its meaning open. */
export interface Choice extends Reading {
  readonly doubt?: Example;
}

/** The one of two ways that reads more of the values. */
function better<K extends string>(counts: Readonly<Record<K, number>>): K | undefined {
  const [[first, m], [second, n]] = Object.entries(counts) as [[K, number], [K, number]];
  return m > n ? first : n > m ? second : undefined;
}

const markShown = ({ numbers }: Facts): DecimalMark | undefined =>
  better({ '.': numbers['.'].count, ',': numbers[','].count });
const orderShown = ({ dates }: Facts): DateOrder | undefined => better(dates);

/** What every column that shows anything agrees on. */
function consensus<T>(shown: readonly (T | undefined)[]): T | undefined {
  const distinct = new Set(shown.filter((each) => each !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}

function orderOfPattern(pattern = ''): DateOrder | undefined {
  if (/^d+\W*M/.test(pattern)) return 'dayFirst';
  return /^M+\W*d/.test(pattern) ? 'monthFirst' : undefined;
}

function numberType({
  areLongs,
  areDoubles,
  areInexact,
  wholeDigits,
  scale,
}: NumberFacts): DataType {
  if (areLongs) return LONG;
  if (areDoubles && (scale > 0 || areInexact)) return DOUBLE;
  return !areInexact && wholeDigits + scale <= MAX_PRECISION
    ? decimal(MAX_PRECISION, scale)
    : STRING;
}

const areNumbers = ({ count, numbers, hasCode }: Facts, mark: DecimalMark): boolean =>
  numbers[mark].count === count && !hasCode;
const areDates = ({ count, dates }: Facts, order: DateOrder): boolean => dates[order] === count;

function inferredType(
  facts: Facts | undefined,
  mark: DecimalMark,
  order: DateOrder = 'dayFirst',
): DataType {
  if (!facts) return VOID;
  if (facts.areBooleans) return BOOLEAN;
  if (areDates(facts, order) && !facts.hasNanoseconds) return facts.hasTime ? TIMESTAMP : DATE;
  return areNumbers(facts, mark) ? numberType(facts.numbers[mark]) : STRING;
}

/**
 * Settles each column's type and spelling. Its own values count first, and where they leave the
 * spelling open, those of the other columns.
 */
export function chooseReadings(
  { columns, separators }: TextSource,
  found: ReadonlyMap<TextColumn, Facts>,
  options: ReadOptions,
): Map<TextColumn, Choice> {
  const all = [...found.values()];
  const commonMark = consensus(
    all.filter((facts) => areNumbers(facts, '.') || areNumbers(facts, ',')).map(markShown),
  );
  const commonOrder = consensus(
    all
      .filter((facts) => areDates(facts, 'dayFirst') || areDates(facts, 'monthFirst'))
      .map(orderShown),
  );
  // Programs that separate fields with commas write 1.234 for a little over one.
  const doubtsPoint = separators.some(
    (separator) => separator === ';' || (separator !== ',' && commonMark === ','),
  );
  const choose = (column: TextColumn): Choice => {
    const facts = found.get(column);
    const mark =
      options.decimalSeparator ??
      (facts && markShown(facts)) ??
      (commonMark === '.' || doubtsPoint ? commonMark : undefined);
    const order =
      orderOfPattern(options.dateFormat) ??
      orderOfPattern(options.timestampFormat) ??
      (facts && orderShown(facts)) ??
      commonOrder;
    // One file's mark says nothing of a file from another program.
    const isMarkKnown = options.decimalSeparator ?? (separators.length > 1 ? undefined : mark);
    const type = column.type ?? inferredType(facts, mark ?? '.', order);
    const doubtfulNumbers =
      facts?.numbers[','].doubtful ?? (doubtsPoint ? facts?.numbers['.'].doubtful : undefined);
    const doubt =
      isNumeric(type) && !isMarkKnown
        ? doubtfulNumbers
        : isDatetime(type) && !order
          ? facts?.doubtfulDate
          : undefined;
    return {
      type,
      order,
      isInferred: !column.type,
      isIso: facts?.areIsoTimes && !options.dateFormat && !options.timestampFormat,
      mark: mark ?? '.',
      doubt: doubt ?? undefined,
      doubtful: isMarkKnown ? undefined : doubtfulNumber(doubtsPoint ? '.,' : ','),
    };
  };
  return new Map(columns.map((column) => [column, choose(column)]));
}
