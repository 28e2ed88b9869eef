// Dates, timestamps and decimals as the strings that users see, and back.
import type { DataType } from '../../protocol/types.js';
import { formatDecimal } from '../../sql/exact-numbers.js';
import type { Physical } from './physical.js';

export { formatDecimal };

const MICROS_PER_MINUTE = 60_000_000n;
const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));
const DAY = String.raw`(?:[+-]\d{4,6}|\d{4})-\d\d-\d\d`;
const DATE = new RegExp(`^${DAY}$`);
const DATETIME = new RegExp(
  String.raw`^${DAY}(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?\s*(?:Z|[+-]\d\d(?::?\d\d)?)?)?$`,
);
const ZERO = 0x30;

/** Proleptic Gregorian, in 400-year eras that start on 1 March. `Date` ends too early to serve. */
function spellDate(epochDays: number): string {
  const shifted = epochDays + 719_468;
  const era = Math.floor(shifted / 146_097);
  const dayOfEra = shifted - era * 146_097;
  const yearOfEra = Math.floor(
    (dayOfEra -
      Math.floor(dayOfEra / 1460) +
      Math.floor(dayOfEra / 36_524) -
      Math.floor(dayOfEra / 146_096)) /
      365,
  );
  const dayOfYear =
    dayOfEra - (365 * yearOfEra + Math.floor(yearOfEra / 4) - Math.floor(yearOfEra / 100));
  const fromMarch = Math.floor((5 * dayOfYear + 2) / 153);
  const day = dayOfYear - Math.floor((153 * fromMarch + 2) / 5) + 1;
  const year = yearOfEra + era * 400 + (fromMarch >= 10 ? 1 : 0);
  const yearText =
    year >= 1000 && year <= 9999
      ? year
      : (year < 0 ? '-' : year > 9999 ? '+' : '') + String(Math.abs(year)).padStart(4, '0');
  return `${yearText}-${TWO_DIGITS[((fromMarch + 2) % 12) + 1]}-${TWO_DIGITS[day]}`;
}

/** Shares the texts of numbers that recur, which spares the garbage collector in a large result. */
function remembering(spell: (key: number) => string, slots: number): (key: number) => string {
  const keys = new Float64Array(slots).fill(NaN);
  const texts = new Array<string>(slots);
  return (key) => {
    const slot = key & (slots - 1);
    if (keys[slot] !== key) [keys[slot], texts[slot]] = [key, spell(key)];
    return texts[slot]!;
  };
}

export const formatDate = remembering(spellDate, 4096);

const formatMinute = remembering((epochMinutes) => {
  const days = Math.floor(epochMinutes / 1440);
  const minutes = epochMinutes - days * 1440;
  return `${formatDate(days)}T${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:`;
}, 1024);

/** `2024-01-01T00:00:00.000000`, with no zone. */
export function formatTimestamp(epochMicros: bigint, suffix = ''): string {
  const remainder = Number(epochMicros % MICROS_PER_MINUTE);
  const minutes = Number(epochMicros / MICROS_PER_MINUTE) - (remainder < 0 ? 1 : 0);
  const digits = String((remainder < 0 ? remainder + 60e6 : remainder) + 1e8);
  return formatMinute(minutes) + `${digits.slice(1, 3)}.${digits.slice(3)}${suffix}`;
}

/** The shortest decimal that is this FLOAT, so that 1.1 comes back as 1.1. */
export function shortestFloat(value: number): number {
  for (let digits = 6; digits < 10 && value !== 0; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}

/** A value as SQL prints it in UTC. */
export function printPhysical(value: Physical, type: DataType): string {
  if (type.kind === 'date') return formatDate(value as number);
  if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz')
    return formatTimestamp(value as bigint).replace('T', ' ');
  if (type.kind === 'decimal') return formatDecimal(value as bigint, type.scale);
  return Object.is(value, -0)
    ? '-0.0'
    : String(type.kind === 'float' ? shortestFloat(value as number) : value);
}

function lengthOf(year: number, month: number): number {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return month === 2 ? (isLeap ? 29 : 28) : 31 - (((month - 1) % 7) % 2);
}

function epochDaysOf(year: number, month: number, day: number): number | undefined {
  if (month < 1 || month > 12 || day < 1 || (day > 28 && day > lengthOf(year, month)))
    return undefined;
  // Whole eras are added, so that every division is of a positive integer.
  const marchYear = (month <= 2 ? year - 1 : year) + 2500 * 400;
  const dayOfYear = (((153 * ((month + 9) % 12) + 2) / 5) | 0) + day - 1;
  const centuries = (marchYear / 100) | 0;
  const leapDays = (marchYear >> 2) - centuries + (centuries >> 2);
  return marchYear * 365 + leapDays + dayOfYear - 2500 * 146_097 - 719_468;
}

// A pattern checks each text, but its digits are read in place, as groups would make a string of each.

function isDigit(text: string, at: number): boolean {
  return at < text.length && text.charCodeAt(at) >= ZERO && text.charCodeAt(at) <= ZERO + 9;
}

function numberIn(text: string, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) number = number * 10 + text.charCodeAt(at) - ZERO;
  return number;
}

/** For a text that starts with a date, which ends at `end`. */
function daysIn(text: string, end: number): number | undefined {
  const year = numberIn(text, isDigit(text, 0) ? 0 : 1, end - 6);
  const month = numberIn(text, end - 5, end - 3);
  return epochDaysOf(text[0] === '-' ? -year : year, month, numberIn(text, end - 2, end));
}

/** Days since the epoch for an ISO date, or undefined. */
export function parseDate(text: string): number | undefined {
  return DATE.test(text) ? daysIn(text, text.length) : undefined;
}

/** Of the rest of a timestamp's text, after its time. */
function offsetSeconds(rest: string): number {
  const zone = rest.trim();
  if (zone.length <= 1) return 0;
  const minutes = zone.length > 3 ? numberIn(zone, zone.length - 2, zone.length) : 0;
  return (numberIn(zone, 1, 3) * 60 + minutes) * (zone[0] === '-' ? -60 : 60);
}

/** Microseconds since the epoch for an ISO timestamp, or undefined. With no zone it is UTC. */
export function parseTimestamp(text: string): bigint | number | undefined {
  if (!DATETIME.test(text)) return undefined;
  let at = text.indexOf('-', 1) + 6;
  const days = daysIn(text, at);
  let seconds = 0;
  for (let part = 0; part < 3; part++) {
    const isGiven = at < text.length && (part === 0 || text[at] === ':');
    const value = isGiven ? numberIn(text, at + 1, (at += 3)) : 0;
    if (days === undefined || value > (part === 0 ? 23 : 59)) return undefined;
    seconds = seconds * 60 + value;
  }
  let micros = 0;
  if (at < text.length && text[at] === '.') {
    const start = ++at;
    while (isDigit(text, at)) at++;
    const digits = Math.min(at - start, 6);
    micros = numberIn(text, start, start + digits) * 10 ** (6 - digits);
  }
  seconds += days! * 86_400 - offsetSeconds(text.slice(at));
  return Number.isSafeInteger((Math.abs(seconds) + 1) * 1e6)
    ? seconds * 1e6 + micros
    : BigInt(seconds) * 1_000_000n + BigInt(micros);
}

/** The unscaled value of a number's text, rounded half up as Spark does, or undefined. */
export function parseDecimal(text: string, scale: number): bigint | undefined {
  const parts = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i.exec(text);
  const [, sign, whole = '', fraction = '', exponent = '0'] = parts ?? [];
  if (!whole && !fraction) return undefined;
  const shift = scale + Number(exponent) - fraction.length;
  const digits = BigInt(whole + fraction + '0'.repeat(Math.max(shift, 0)));
  const unscaled = shift >= 0 ? digits : (digits / 10n ** BigInt(-shift - 1) + 5n) / 10n;
  return sign === '-' ? -unscaled : unscaled;
}
