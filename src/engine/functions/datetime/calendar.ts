import { isTimestamp, TIMESTAMP } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite } from '../../../sql/function.js';
import { changeWallClock, toWallClock } from '../../emit/time-zone.js';
import { share } from '../../emit/variables.js';
import { argumentAs } from '../define.js';

export const MICROS_PER_DAY = 86_400_000_000;

/** An argument as either kind of timestamp. */
export function timestampArgument(site: CallSite, index: number): Expression {
  const argument = site.args[index]!;
  return isTimestamp(argument.type) ? argument : argumentAs(site, index, TIMESTAMP);
}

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
  return `make_${type.kind === 'timestamp' ? 'timestamptz' : 'timestamp'}(epoch_us(${value}) + ${micros})`;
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
