import { SiltError } from '../../../errors.js';
import { DATE, DOUBLE, INT, LONG, STRING, TIMESTAMP } from '../../../protocol/types.js';
import { TRUE } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { asInt } from '../../emit/numbers.js';
import { raiseAbout, unquoteString } from '../../emit/quote.js';
import { changeWallClock, toInstant, toWallClock } from '../../emit/time-zone.js';
import { once, share } from '../../emit/variables.js';
import { argumentAs, constantArgument, timestampArgument } from '../toolkit/arguments.js';
import { define, labelled, scalar } from '../toolkit/define.js';
import { wrongType } from '../toolkit/errors.js';
import { shared, strict } from '../toolkit/forms.js';
import { addDays, addElapsed, addMonths, MICROS_PER_DAY } from './calendar.js';

type Unit = readonly [kind: 'months' | 'days' | 'micros', size: number];

/** The units of `timestampadd` and `timestampdiff`. */
const UNITS = new Map<string, Unit>([
  ['YEAR', ['months', 12]],
  ['QUARTER', ['months', 3]],
  ['MONTH', ['months', 1]],
  ['WEEK', ['days', 7]],
  ['DAY', ['days', 1]],
  ['DAYOFYEAR', ['days', 1]],
  ['HOUR', ['micros', 3600e6]],
  ['MINUTE', ['micros', 60e6]],
  ['SECOND', ['micros', 1e6]],
  ['MILLISECOND', ['micros', 1000]],
  ['MICROSECOND', ['micros', 1]],
]);

function unitOf(site: CallSite): Unit {
  const name = constantArgument(site, 0) ?? 'NULL';
  const unit = UNITS.get(name.toUpperCase());
  if (unit && (name !== 'DAYOFYEAR' || site.name === 'timestampadd')) return unit;
  throw new SiltError(
    'INVALID_PARAMETER_VALUE.DATETIME_UNIT',
    `${name} is not a unit of ${site.name}. Use one such as YEAR, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND.`,
  );
}

function bindTimestampAdd(site: CallSite): Binding {
  const [kind, size] = unitOf(site);
  const start = timestampArgument(site, 2);
  const { type } = start;
  return {
    args: [argumentAs(site, 1, LONG), start],
    type,
    form: ([count, time], { timeZone }) => {
      const amount = `${count} * ${size}`;
      if (kind === 'months') return addMonths(time!, type, asInt(amount), timeZone);
      return kind === 'days'
        ? addDays(time!, type, amount, timeZone)
        : addElapsed(time!, type, amount);
    },
  };
}

const monthNumber = (time: string): string => `(year(${time}) * 12 + month(${time}))`;

/** Whole months as Java counts them: a last day that is not complete is left out first. */
function monthsUntil(start: string, end: string): string {
  const direction = `sign(CAST(${end} AS DATE) - CAST(${start} AS DATE))`;
  const isShort = `if(${direction} > 0, CAST(${end} AS TIME) < CAST(${start} AS TIME), CAST(${end} AS TIME) > CAST(${start} AS TIME))`;
  return once(
    `CAST(${end} AS DATE) - if(${isShort}, ${direction}, 0)`,
    (last) =>
      `((${monthNumber(last)} - ${monthNumber(start)}) * 32 + day(${last}) - day(${start})) // 32`,
  );
}

function bindTimestampDiff(site: CallSite): Binding {
  const [kind, size] = unitOf(site);
  return {
    args: [argumentAs(site, 1, TIMESTAMP), argumentAs(site, 2, TIMESTAMP)],
    type: LONG,
    form: (times, { timeZone }) =>
      share(
        times.map((time) => toWallClock(time, timeZone)),
        (start, end) =>
          kind === 'months'
            ? `${monthsUntil(start, end)} // ${size}`
            : `(epoch_us(${end}) - epoch_us(${start})) // ${kind === 'days' ? size * MICROS_PER_DAY : size}`,
      ),
  };
}

const SECONDS_PER_DAY = 86_400;

/** Spark counts every month as 31 days. */
const monthsBetween = strict(([later, earlier, rounds], { timeZone }) =>
  share([toWallClock(later!, timeZone), toWallClock(earlier!, timeZone)], (end, start) => {
    const secondsInMonth = (instant: string, time: string): string =>
      `(day(${time}) * ${SECONDS_PER_DAY} + (epoch_us(${instant}) - epoch_us(${toInstant(`date_trunc('day', ${time})`, timeZone)})) // 1000000)`;
    const isWhole = `day(${end}) = day(${start}) OR day(${end}) = day(last_day(${end})) AND day(${start}) = day(last_day(${start}))`;
    const fraction = `if(${isWhole}, 0, (${secondsInMonth(later!, end)} - ${secondsInMonth(earlier!, start)}) / ${31 * SECONDS_PER_DAY})`;
    return once(
      `${monthNumber(end)} - ${monthNumber(start)} + ${fraction}`,
      (months) => `if(${rounds}, floor(${months} * 1e8 + 0.5) / 1e8, ${months})`,
    );
  }),
);

function dayShift(signature: string, sign: string): FunctionDefinition {
  return define(signature, (site) => {
    if (!['byte', 'short', 'integer', 'string', 'void'].includes(site.args[1]!.type.kind))
      throw wrongType(site, 1, 'int');
    return {
      args: [argumentAs(site, 0, DATE), argumentAs(site, 1, INT)],
      type: DATE,
      form: ([date, days]) => `${date} ${sign} ${days}`,
    };
  });
}

const WEEKDAYS = 'SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY'.split(' ');

const nextDay = strict(([date, name]) => {
  const spellings = WEEKDAYS.flatMap((day) => [day.slice(0, 2), day.slice(0, 3), day]).join();
  const failure = raiseAbout(
    'ILLEGAL_DAY_OF_WEEK',
    "'",
    name!,
    "' is not a day of the week, such as 'Mon' or 'Monday'.",
    INT,
  );
  const wanted = `coalesce((list_position(string_split('${spellings}', ','), upper(${name})) - 1) // 3, ${failure})`;
  return `${date} + ${asInt(`(${wanted} + 6 - dayofweek(${date})) % 7 + 1`)}`;
});

/** The engine's unit for each of Spark's spellings. */
const DATE_LEVELS = {
  year: ['YEAR', 'YYYY', 'YY'],
  quarter: ['QUARTER'],
  month: ['MONTH', 'MON', 'MM'],
  week: ['WEEK'],
};
const TIME_LEVELS = {
  ...DATE_LEVELS,
  day: ['DAY', 'DD'],
  hour: ['HOUR'],
  minute: ['MINUTE'],
  second: ['SECOND'],
  millisecond: ['MILLISECOND'],
  microsecond: ['MICROSECOND'],
};

/** An unknown level gives NULL. */
function byLevel(
  levels: Readonly<Record<string, readonly string[]>>,
  level: string,
  truncate: (unit: string) => string,
  none: string,
): string {
  const constant = unquoteString(level)?.toUpperCase();
  const choices = Object.entries(levels);
  if (constant === undefined)
    return `CASE ${choices.map(([unit, names]) => `WHEN upper(${level}) IN ('${names.join("', '")}') THEN ${truncate(unit)}`).join(' ')} END`;
  const unit = choices.find(([, names]) => names.includes(constant))?.[0];
  return unit ? truncate(unit) : `CAST(NULL AS ${none})`;
}

const truncateTime = shared(([level, time], { timeZone }) =>
  byLevel(
    TIME_LEVELS,
    level!,
    (unit) => {
      const truncate = (wallClock: string): string => `date_trunc('${unit}', ${wallClock})`;
      return unit in DATE_LEVELS
        ? toInstant(truncate(toWallClock(time!, timeZone)), timeZone)
        : changeWallClock(time!, timeZone, truncate);
    },
    'TIMESTAMPTZ',
  ),
);

export const DATETIME_ARITHMETIC: readonly FunctionDefinition[] = [
  labelled(dayShift('date_add|dateadd(date, days)', '+'), (args) => `date_add(${args.join(', ')})`),
  dayShift('date_sub(date, days)', '-'),
  scalar('datediff|date_diff(end, start)', [DATE, DATE], INT, ([end, start]) =>
    asInt(`${end} - ${start}`),
  ),
  scalar('add_months(date, months)', [DATE, INT], DATE, ([date, months], { timeZone }) =>
    addMonths(date!, DATE, months!, timeZone),
  ),
  scalar(
    'months_between(end, start[, roundOff])',
    [TIMESTAMP, TIMESTAMP, TRUE],
    DOUBLE,
    monthsBetween,
  ),
  define('timestampadd(unit, quantity, timestamp)', bindTimestampAdd),
  define('timestampdiff(unit, start, end)', bindTimestampDiff),
  scalar('last_day(date)', [DATE], DATE, ([date]) => `last_day(${date})`),
  scalar('next_day(date, dayOfWeek)', [DATE, STRING], DATE, nextDay),
  scalar(
    'trunc(date, unit)',
    [DATE, STRING],
    DATE,
    shared(([date, level]) =>
      byLevel(
        DATE_LEVELS,
        level!,
        (unit) => `CAST(date_trunc('${unit}', ${date}) AS DATE)`,
        'DATE',
      ),
    ),
  ),
  scalar('date_trunc(unit, timestamp)', [STRING, TIMESTAMP], TIMESTAMP, truncateTime),
];
