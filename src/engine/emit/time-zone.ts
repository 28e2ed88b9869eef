import { INTERVAL_UNIT_SIZE, STRING } from '../../protocol/types.js';
import { quoteString, raiseAbout, unquoteString } from './quote.js';
import { once, share } from './variables.js';

// Every connection stays in UTC, so that INT96 values and partition values never shift. The
// session's zone is applied by this file alone.

/** Java's zones with one offset, which the engine does not know. Groups: sign, hours, minutes, seconds. */
const FIXED_ZONE =
  '^(?:Z|UTC?|GMT|(?:UTC?|GMT)?([+-])(0?\\d|1[0-8])(?::?([0-5]\\d)(?::?([0-5]\\d))?)?)$';
const REGION =
  '(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Brazil|Canada|Etc|Europe|Indian|Pacific|US)/[\\w/+-]+';
const SHORT_NAME =
  '[ABCEHIJMNPSV]ST|[ACEIMNW]ET|A[CGR]T|C[ANT]T|E[AC]T|MIT|P[LNR]T|Japan|Singapore|GB|NZ|Zulu|[CEMP]ST\\d[CEMP]DT';
/** Java keeps these at one offset, where newer time zone data makes them regions. */
const FIXED_NAMES = new Map([
  ['EST', '-05'],
  ['MST', '-07'],
  ['HST', '-10'],
]);
/** The words of a region's name, in their right case. The engine ignores case, and Java does not. */
const WORD = '(?:(?:[A-Z][a-z]+)+|of|es|au|US|GMT|UTC|UCT|ACT|NSW|LHI|IN|DumontDUrville)';
const WELL_CASED = `${WORD}(?:[/_-]${WORD})*(?:[+-]?\\d+)?|[A-Z]{2,3}(?:\\d[A-Z]{3})?|NZ-CHAT|W-SU|GB-Eire|SystemV/.*`;

function unknownZone(zone: string): string {
  return raiseAbout(
    'INVALID_TIMEZONE',
    "'",
    zone,
    "' is not a time zone. Use a region such as 'Europe/Paris', with its capitals, or an offset such as '+02:00'.",
    STRING,
  );
}

export function isWellCased(region: string): boolean {
  return new RegExp(`^(?:${WELL_CASED})$`).test(region);
}

/** The name of a region, or an error if its case is wrong. `zone` is repeated. */
function checkedRegion(zone: string): string {
  const name = unquoteString(zone);
  if (name !== undefined && isWellCased(name)) return zone;
  return `CASE WHEN regexp_full_match(${zone}, '${WELL_CASED}') THEN ${zone} ELSE ${unknownZone(zone)} END`;
}

/** The offset in microseconds of a zone that never changes it. */
function fixedOffset(timeZone: string): number | undefined {
  const match = new RegExp(FIXED_ZONE).exec(FIXED_NAMES.get(timeZone) ?? timeZone);
  if (!match) return undefined;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
  return (
    (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === '-' ? -1e6 : 1e6)
  );
}

function offsetSql(zone: string): string {
  return once(`regexp_extract(${zone}, '${FIXED_ZONE}', ['sign', 'h', 'm', 's'])`, (parts) => {
    const part = (name: string): string => `CAST('0' || ${parts}['${name}'] AS BIGINT)`;
    return `(${part('h')} * 3600 + ${part('m')} * 60 + ${part('s')}) * if(${parts}['sign'] = '-', -1000000, 1000000)`;
  });
}

/** Writes a conversion for a zone given as SQL. `fixed` gets a term such as `+ 3600000000`, or nothing. */
function byZone(
  value: string,
  zoneSql: string,
  sign: '+' | '-',
  fixed: (value: string, shift: string) => string,
  region: (value: string, zone: string) => string,
): string {
  const name = unquoteString(zoneSql);
  if (name === undefined)
    return share(
      [value, zoneSql],
      (time, zone) =>
        `CASE WHEN regexp_matches(${zone}, '${FIXED_ZONE}') THEN ${fixed(time, ` ${sign} ${offsetSql(zone)}`)} ELSE ${once(checkedRegion(zone), (checked) => region(time, checked))} END`,
    );
  const offset = fixedOffset(name);
  if (offset === undefined) return region(value, checkedRegion(zoneSql));
  return fixed(value, offset === 0 ? '' : ` ${sign} ${offset}`);
}

/** The wall-clock TIMESTAMP that an instant shows in a zone that is given as SQL. */
export function wallClockIn(instant: string, zoneSql: string): string {
  return byZone(
    instant,
    zoneSql,
    '+',
    (time, shift) => `make_timestamp(epoch_us(${time})${shift})`,
    (time, zone) => `timezone(${zone}, ${time})`,
  );
}

/** Of a time that occurs twice the engine takes the later, and Java the one that `guess` names. */
function resolve(wallClock: string, zone: string, guess: string, otherwise: string): string {
  return once(
    `make_timestamptz(${guess})`,
    (instant) =>
      `CASE WHEN timezone(${zone}, ${instant}) = ${wallClock} THEN ${instant} ELSE ${otherwise} END`,
  );
}

/** The first instant at which clocks show a TIMESTAMP, in a zone that is given as SQL. */
export function instantIn(wallClock: string, zoneSql: string): string {
  return byZone(
    wallClock,
    zoneSql,
    '-',
    (time, shift) => `make_timestamptz(epoch_us(${time})${shift})`,
    (value, zone) =>
      once(value, (time) =>
        resolve(
          time,
          zone,
          `epoch_us(timezone(${zone}, ${time} - to_days(1))) + ${INTERVAL_UNIT_SIZE.day}`,
          `timezone(${zone}, ${time})`,
        ),
      ),
  );
}

export function toWallClock(instant: string, timeZone: string): string {
  return wallClockIn(instant, quoteString(timeZone));
}

export function toInstant(wallClock: string, timeZone: string): string {
  return instantIn(wallClock, quoteString(timeZone));
}

/** Changes an instant by its wall clock. As in Java, it keeps its offset where the new time allows. */
export function changeWallClock(
  value: string,
  timeZone: string,
  change: (wallClock: string) => string,
): string {
  if (fixedOffset(timeZone) !== undefined)
    return toInstant(change(toWallClock(value, timeZone)), timeZone);
  return once(value, (instant) =>
    once(toWallClock(instant, timeZone), (before) =>
      once(change(before), (after) =>
        resolve(
          after,
          quoteString(timeZone),
          `epoch_us(${instant}) + (epoch_us(${after}) - epoch_us(${before}))`,
          toInstant(after, timeZone),
        ),
      ),
    ),
  );
}

/** Text that looks like a zone, or NULL, since the engine has no way to try one. */
export function zoneOrNull(text: string): string {
  return `CASE WHEN regexp_full_match(${text}, '${FIXED_ZONE}|${SHORT_NAME}') OR regexp_full_match(${text}, '${REGION}') AND regexp_full_match(${text}, '${WELL_CASED}') THEN ${text} END`;
}
