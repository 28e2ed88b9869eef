import { interval, INTERVAL_UNIT_SIZE } from '../../../protocol/types.js';
import type { DataType, IntervalType } from '../../../protocol/types.js';
import { fromMicros } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { changeWallClock, toWallClock } from '../../emit/time-zone.js';
import { once, share } from '../../emit/variables.js';

export const MICROS_PER_DAY = Number(INTERVAL_UNIT_SIZE.day);

/** The date and time that a date or either kind of timestamp shows. */
export function wallClockOf(value: string, type: DataType, timeZone: string): string {
  return type.kind === 'timestamp' ? toWallClock(value, timeZone) : value;
}

/** Applies a change of the wall clock to a date or either kind of timestamp. */
function onWallClock(
  value: string,
  type: DataType,
  timeZone: string,
  change: (wallClock: string) => string,
): string {
  if (type.kind === 'timestamp') return changeWallClock(value, timeZone, change);
  return type.kind === 'date' ? `CAST(${change(value)} AS DATE)` : change(value);
}

export function addMonths(value: string, type: DataType, months: string, timeZone: string): string {
  return onWallClock(value, type, timeZone, (time) => `(${time} + to_months(${months}))`);
}

/** Adds elapsed time, whatever the clocks do meanwhile. */
export function addElapsed(value: string, type: DataType, micros: string): string {
  return fromMicros(`epoch_us(${value}) + ${micros}`, type);
}

export function addDays(value: string, type: DataType, days: string, timeZone: string): string {
  return onWallClock(
    value,
    type,
    timeZone,
    (time) => `(${time} + to_days(CAST(${days} AS INTEGER)))`,
  );
}

/** Whole days move the wall clock, and the rest is elapsed time. */
export function addDayTime(
  value: string,
  type: DataType,
  interval: string,
  timeZone: string,
): string {
  if (type.kind !== 'timestamp' || timeZone === 'UTC') return addElapsed(value, type, interval);
  return share([value, interval], (time, micros) =>
    addElapsed(
      addDays(time, type, `${micros} // ${MICROS_PER_DAY}`, timeZone),
      type,
      `${micros} % ${MICROS_PER_DAY}`,
    ),
  );
}

/** The type of an interval that is computed from others. */
export function widestInterval({ kind }: DataType): IntervalType {
  return kind === 'yearMonthInterval' ? interval('year', 'month') : interval('day', 'second');
}

/** The engine's dates end a little beyond this, on either side. */
const MAX_YEAR = 5_877_000;

/** The date with a year, a month and a day, or NULL if there is none. */
export function dateOrNull(fields: readonly string[]): string {
  return share(fields, (year, month, day) => {
    const isMonth = `${year} BETWEEN -${MAX_YEAR} AND ${MAX_YEAR} AND ${month} BETWEEN 1 AND 12`;
    return once(
      `make_date(CASE WHEN ${isMonth} THEN ${year} END, ${month}, 1)`,
      (first) =>
        `CASE WHEN ${day} BETWEEN 1 AND day(last_day(${first})) THEN ${first} + ${asInt(`${day} - 1`)} END`,
    );
  });
}
