import {
  DATE,
  decimal,
  INT,
  interval,
  INTERVAL_UNIT_SIZE,
  LONG,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { intLiteral, literal } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { EPOCH_DATE } from '../../emit/fragments.js';
import { asInt, asLong, floorDiv, unscaled } from '../../emit/numbers.js';
import { raise, raiseAbout } from '../../emit/quote.js';
import { instantIn, toInstant, toWallClock, wallClockIn } from '../../emit/time-zone.js';
import { once } from '../../emit/variables.js';
import { integralArgument, isTry, numericArgument } from '../toolkit/arguments.js';
import { bindArguments, define, scalar } from '../toolkit/define.js';
import { unsupported, wrongType } from '../toolkit/errors.js';
import { sameAs, strict } from '../toolkit/forms.js';
import { dateOrNull } from './calendar.js';

const SECONDS = decimal(18, 6);
const NO_SECONDS = literal('0.000000', SECONDS);
const ZERO = intLiteral(0);
const OUT_OF_BOUNDS = 'DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION';

const makeDate = strict(
  (fields) =>
    `coalesce(${dateOrNull(fields)}, ${raise(OUT_OF_BOUNDS, `'There is no date ', concat_ws('-', ${fields.join(', ')}), '.'`, DATE)})`,
);

export function dayTimeMicros(
  days: string,
  hours: string,
  minutes: string,
  seconds: string,
): string {
  const { day, hour, minute } = INTERVAL_UNIT_SIZE;
  return `(${asLong(days)} * ${day} + ${asLong(hours)} * ${hour} + ${asLong(minutes)} * ${minute} + ${unscaled(seconds, SECONDS, asLong)})`;
}

function makeTimestamp(name: string, type: DataType): FunctionDefinition {
  const hasZone = type.kind === 'timestamp';
  const form = strict((args, { timeZone }) => {
    const [hour, minute, second, zone] = args.slice(3) as [string, string, string, string?];
    const isValid = `${hour} BETWEEN 0 AND 23 AND ${minute} BETWEEN 0 AND 59 AND ${second} BETWEEN 0 AND 60`;
    const valid = `CASE WHEN ${isValid} THEN make_timestamp(epoch_us(${dateOrNull(args.slice(0, 3))}) + ${dayTimeMicros('0', hour, minute, second)}) END`;
    const failure = raise(
      OUT_OF_BOUNDS,
      `'There is no time with the fields ', concat_ws(', ', ${args.slice(0, 6).join(', ')}), '.'`,
      TIMESTAMP_NTZ,
    );
    const leap = raiseAbout(
      'INVALID_FRACTION_OF_SECOND',
      'The second ',
      second,
      ' is past 60.',
      TIMESTAMP_NTZ,
    );
    const wallClock = isTry({ name })
      ? valid
      : `coalesce(${valid}, CASE WHEN ${second} > 60 AND ${second} < 61 THEN ${leap} ELSE ${failure} END)`;
    return !hasZone
      ? wallClock
      : zone
        ? instantIn(wallClock, zone)
        : toInstant(wallClock, timeZone);
  });
  return scalar(
    `${name}(year, month, day, hour, min, sec${hasZone ? '[, timezone]' : ''})`,
    [INT, INT, INT, INT, INT, SECONDS, ...(hasZone ? [STRING] : [])],
    type,
    form,
  );
}

function fromCount(name: string, micros: number): FunctionDefinition {
  return define(`${name}(count)`, (site) => ({
    args: [castTo(integralArgument(site, 0), LONG)],
    type: TIMESTAMP,
    form: ([value]) => `make_timestamptz(${value} * ${micros})`,
  }));
}

function bindTimestampSeconds(site: CallSite): Binding {
  const seconds = numericArgument(site, 0);
  if (seconds.type.kind === 'decimal' && seconds.type.scale > SECONDS.scale)
    throw wrongType(site, 0, 'a number of at most 6 places');
  return sameAs(castTo(seconds, TIMESTAMP, 'try'));
}

const toCount =
  (micros: number): Form =>
  ([time]) =>
    once(`epoch_us(${time})`, (value) => floorDiv(value, micros));

function bindConvertTimezone(site: CallSite): Binding {
  const args = site.args.length === 2 ? [site.call('current_timezone'), ...site.args] : site.args;
  return {
    ...bindArguments({ ...site, args }, [STRING, STRING, TIMESTAMP_NTZ]),
    type: TIMESTAMP_NTZ,
    form: ([source, target, time]) => wallClockIn(instantIn(time!, source!), target!),
  };
}

export const DATETIME_CONSTRUCTION: readonly FunctionDefinition[] = [
  scalar('make_date(year, month, day)', [INT, INT, INT], DATE, makeDate),
  ...['', 'try_'].flatMap((prefix) => [
    makeTimestamp(`${prefix}make_timestamp`, TIMESTAMP),
    makeTimestamp(`${prefix}make_timestamp_ltz`, TIMESTAMP),
    makeTimestamp(`${prefix}make_timestamp_ntz`, TIMESTAMP_NTZ),
  ]),
  scalar(
    'make_ym_interval([years[, months]])',
    [ZERO, ZERO],
    interval('year', 'month'),
    ([years, months]) => `${years} * 12 + ${months}`,
  ),
  scalar(
    'make_dt_interval([days[, hours[, mins[, secs]]]])',
    [ZERO, ZERO, ZERO, NO_SECONDS],
    interval('day', 'second'),
    ([days, hours, minutes, seconds]) => dayTimeMicros(days!, hours!, minutes!, seconds!),
  ),
  // Its result has no type here, so only `+` and `-` take it, and they read its arguments.
  scalar(
    'make_interval([years[, months[, weeks[, days[, hours[, mins[, secs]]]]]]])',
    [ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, NO_SECONDS],
    interval('day', 'second'),
    () => {
      throw unsupported(
        'make_interval can only be added to or taken from a date or timestamp. Use make_ym_interval or make_dt_interval.',
      );
    },
  ),
  define('timestamp_seconds(seconds)', bindTimestampSeconds),
  fromCount('timestamp_millis', 1000),
  fromCount('timestamp_micros', 1),
  scalar('unix_seconds(timestamp)', [TIMESTAMP], LONG, toCount(1e6)),
  scalar('unix_millis(timestamp)', [TIMESTAMP], LONG, toCount(1000)),
  scalar('unix_micros(timestamp)', [TIMESTAMP], LONG, ([time]) => `epoch_us(${time})`),
  scalar('unix_date(date)', [DATE], INT, ([date]) => asInt(`${date} - ${EPOCH_DATE}`)),
  scalar('date_from_unix_date(days)', [INT], DATE, ([days]) => `${EPOCH_DATE} + ${days}`),
  scalar(
    'from_utc_timestamp(timestamp, timezone)',
    [TIMESTAMP, STRING],
    TIMESTAMP,
    ([time, zone]) => toInstant(wallClockIn(time!, zone!), 'UTC'),
  ),
  scalar('to_utc_timestamp(timestamp, timezone)', [TIMESTAMP, STRING], TIMESTAMP, ([time, zone]) =>
    instantIn(toWallClock(time!, 'UTC'), zone!),
  ),
  define('convert_timezone([sourceTz, ]targetTz, sourceTs)', bindConvertTimezone),
];
