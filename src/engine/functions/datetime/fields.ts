import { SiltError } from '../../../errors.js';
import {
  BYTE,
  DATE,
  decimal,
  DOUBLE,
  INT,
  INTERVAL_UNIT_SIZE,
  INTERVAL_UNITS,
  intervalUnits,
  isInterval,
  STRING,
  typeName,
} from '../../../protocol/types.js';
import type { DataType, IntervalType } from '../../../protocol/types.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { asInt, fromUnscaled } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { argumentAs, constantArgument, timestampArgument } from '../toolkit/arguments.js';
import { define, labelled, scalar } from '../toolkit/define.js';
import { nullOf } from '../toolkit/forms.js';
import { wallClockOf } from './calendar.js';

const SECONDS = decimal(8, 6);

const DATE_FIELDS: Readonly<Record<string, (date: string) => string>> = {
  year: (date) => `year(${date})`,
  yearofweek: (date) => `isoyear(${date})`,
  quarter: (date) => `quarter(${date})`,
  month: (date) => `month(${date})`,
  week: (date) => `weekofyear(${date})`,
  day: (date) => `day(${date})`,
  dayofweek: (date) => `dayofweek(${date}) + 1`,
  dayofweek_iso: (date) => `isodow(${date})`,
  weekday: (date) => `isodow(${date}) - 1`,
  doy: (date) => `dayofyear(${date})`,
};

/** The names that `extract` takes for each field, its own first. */
const SPELLINGS = [
  'year y years yr yrs',
  'yearofweek',
  'quarter qtr',
  'month mon mons months',
  'week w weeks',
  'day d days',
  'dayofweek dow',
  'dayofweek_iso dow_iso',
  'doy',
  'hour h hours hr hrs',
  'minute m min mins minutes',
  'second s sec seconds secs',
].map((names) => names.split(' '));

function bindDateField(site: CallSite, index: number, field: string): Binding {
  return {
    args: [argumentAs(site, index, DATE)],
    type: INT,
    form: ([date]) => asInt(DATE_FIELDS[field]!(date!)),
  };
}

function bindTimeField(
  site: CallSite,
  index: number,
  type: DataType,
  read: (wallClock: string) => string,
): Binding {
  const time = timestampArgument(site, index);
  return {
    args: [time],
    type,
    form: ([value], { timeZone }) => read(wallClockOf(value!, time.type, timeZone)),
  };
}

function bindIntervalField(
  site: CallSite,
  type: IntervalType,
  field: string | undefined,
): Binding | undefined {
  const unit = intervalUnits(type).find((candidate) => candidate === field);
  if (!unit) return undefined;
  const args = site.args.slice(1);
  const size = INTERVAL_UNIT_SIZE[unit];
  if (unit === 'year' || unit === 'day')
    return { args, type: INT, form: ([amount]) => asInt(`${amount} // ${size}`) };
  const larger = INTERVAL_UNIT_SIZE[INTERVAL_UNITS[INTERVAL_UNITS.indexOf(unit) - 1]!];
  if (unit === 'second')
    return {
      args,
      type: SECONDS,
      form: ([amount]) => fromUnscaled(`${amount} % ${larger}`, SECONDS),
    };
  return {
    args,
    type: BYTE,
    form: ([amount]) => nativeCast(`${amount} % ${larger} // ${size}`, BYTE),
  };
}

function bindField(site: CallSite, field: string | undefined): Binding | undefined {
  const { type } = site.args[1]!;
  if (isInterval(type)) return bindIntervalField(site, type, field);
  if (field === 'second')
    return bindTimeField(site, 1, SECONDS, (time) => fromUnscaled(`microsecond(${time})`, SECONDS));
  if (field === 'hour' || field === 'minute')
    return bindTimeField(site, 1, INT, (time) => asInt(`${field}(${time})`));
  return field ? bindDateField(site, 1, field) : undefined;
}

function bindExtract(site: CallSite): Binding {
  const written = constantArgument(site, 0);
  if (written === null) return { args: [], type: DOUBLE, form: nullOf(DOUBLE) };
  const binding = bindField(
    site,
    SPELLINGS.find((names) => names.includes(written.toLowerCase()))?.[0],
  );
  if (binding) return binding;
  throw new SiltError(
    'INVALID_EXTRACT_FIELD',
    `${written} is not a field of ${typeName(site.args[1]!.type)}. Use one such as YEAR, MONTH, DAY, HOUR or SECOND.`,
  );
}

const DATE_FUNCTIONS = {
  year: 'year',
  quarter: 'quarter',
  month: 'month',
  weekofyear: 'week',
  'day|dayofmonth': 'day',
  dayofweek: 'dayofweek',
  weekday: 'weekday',
  dayofyear: 'doy',
};

export const DATETIME_FIELDS: readonly FunctionDefinition[] = [
  ...Object.entries(DATE_FUNCTIONS).map(([names, field]) =>
    define(`${names}(date)`, (site) => bindDateField(site, 0, field)),
  ),
  ...['hour', 'minute', 'second'].map((name) =>
    define(`${name}(timestamp)`, (site) =>
      bindTimeField(site, 0, INT, (time) => asInt(`${name}(${time})`)),
    ),
  ),
  scalar('dayname(date)', [DATE], STRING, ([date]) => `strftime(${date}, '%a')`),
  scalar('monthname(date)', [DATE], STRING, ([date]) => `strftime(${date}, '%b')`),
  define('extract(field FROM source)', bindExtract),
  labelled(
    define('date_part|datepart(field, source)', bindExtract),
    (args, name) => `${name}(${args.join(name === 'datepart' ? ' FROM ' : ', ')})`,
  ),
];
