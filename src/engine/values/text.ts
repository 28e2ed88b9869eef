// Dates, timestamps and decimals as the strings that users see, and back.
export { formatDecimal } from '../../sql/exact-numbers.js';

const MICROS_PER_MINUTE = 60_000_000n;
const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));
const DATETIME =
  /^([+-]\d{4,6}|\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?\s*(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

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

function epochDaysOf(year: number, month: number, day: number): number | undefined {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const length = month === 2 ? (isLeap ? 29 : 28) : 31 - (((month - 1) % 7) % 2);
  if (month < 1 || month > 12 || day < 1 || day > length) return undefined;
  const marchYear = month <= 2 ? year - 1 : year;
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1;
  return (
    marchYear * 365 +
    Math.floor(marchYear / 4) -
    Math.floor(marchYear / 100) +
    Math.floor(marchYear / 400) +
    dayOfYear -
    719_468
  );
}

/** Days since the epoch for an ISO date, or undefined. */
export function parseDate(text: string): number | undefined {
  const parts = DATETIME.exec(text);
  return parts && parts[4] === undefined
    ? epochDaysOf(Number(parts[1]), Number(parts[2]), Number(parts[3]))
    : undefined;
}

/** Microseconds since the epoch for an ISO timestamp, or undefined. With no zone it is UTC. */
export function parseTimestamp(text: string): bigint | undefined {
  const parts = DATETIME.exec(text);
  if (!parts) return undefined;
  const [, year, month, day, hour = '0', minute = '0', second = '0', fraction = '', zone = 'Z'] =
    parts;
  const days = epochDaysOf(Number(year), Number(month), Number(day));
  if (days === undefined || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59)
    return undefined;
  const offset =
    zone === 'Z'
      ? 0
      : (Number(zone.slice(1, 3)) * 60 + (zone.length > 3 ? Number(zone.slice(-2)) : 0)) *
        (zone[0] === '-' ? -60 : 60);
  const seconds =
    days * 86_400 + Number(hour) * 3600 + Number(minute) * 60 + Number(second) - offset;
  return BigInt(seconds) * 1_000_000n + BigInt(Number(fraction.padEnd(6, '0').slice(0, 6)));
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
