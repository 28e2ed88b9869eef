import { quoteString } from './quote.js';

// Every connection stays in UTC, so that INT96 values and partition values never shift. The
// session's zone is applied by these two alone.

/** The wall-clock TIMESTAMP that an instant shows in a zone. */
export function toWallClock(instant: string, timeZone: string): string {
  return timeZone === 'UTC'
    ? `make_timestamp(epoch_us(${instant}))`
    : `timezone(${quoteString(timeZone)}, ${instant})`;
}

/** The instant at which a zone's clocks show a TIMESTAMP. */
export function toInstant(wallClock: string, timeZone: string): string {
  return timeZone === 'UTC'
    ? `make_timestamptz(epoch_us(${wallClock}))`
    : `timezone(${quoteString(timeZone)}, ${wallClock})`;
}
