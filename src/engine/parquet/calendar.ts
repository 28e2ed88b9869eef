import { TIMESTAMP } from '../../protocol/types.js';
import { quoteString, raise } from '../emit/quote.js';

/** What a file holds in Spark's legacy calendar, which is Julian before 15 October 1582. */
export interface LegacyCalendar {
  /** Dates, and timestamps other than INT96. */
  readonly datetimes: boolean;
  readonly int96: boolean;
  /** The writer's. Before 1900, the legacy calendar also has other zone offsets. */
  readonly timeZone: string;
}

export const SPARK_PREFIX = 'org.apache.spark.';
export const SPARK_SCHEMA_KEY = `${SPARK_PREFIX}sql.parquet.row.metadata`;

/** What the keys and values in a file's footer say of its calendar. Undefined for the usual one. */
export function legacyCalendarOf(
  properties: ReadonlyMap<string, string>,
  sessionZone = 'UTC',
): LegacyCalendar | undefined {
  const property = (name: string): string | undefined => properties.get(SPARK_PREFIX + name);
  // Spark left its schema in the footer long before it left its version there.
  const version = parseFloat(
    property('version') ?? (properties.has(SPARK_SCHEMA_KEY) ? '2' : 'Infinity'),
  );
  const datetimes = version < 3 || property('legacyDateTime') !== undefined;
  const int96 = version < 3.1 || property('legacyINT96') !== undefined;
  return datetimes || int96
    ? { datetimes, int96, timeZone: property('timeZone') ?? sessionZone }
    : undefined;
}

const JULIAN_MARCH_OF_YEAR_ZERO = -719_470;
const DAYS_IN_JULIAN_CENTURY = 36_525;
const MICROS_IN_DAY = 86_400_000_000;
const UTC_NAMES = /^((Etc\/)?(UTC|UCT|GMT|Universal|Zulu|Greenwich)([+-]?0+(:00)?)?|Z|[+-]00:00)$/;

/** The days to add so that the Gregorian calendar shows what the Julian one showed on that date. */
function daysToAdd(date: string): string {
  const century = `floor((${date} - DATE '1970-01-01' - (${JULIAN_MARCH_OF_YEAR_ZERO})) / ${DAYS_IN_JULIAN_CENTURY})`;
  return `CAST(2 - ${century} + floor(${century} / 4) AS INTEGER)`;
}

function ifBefore(limit: string, value: string, replacement: string): string {
  return `CASE WHEN ${value} < '${limit}' THEN ${replacement} ELSE ${value} END`;
}

export function rebasedDate(date: string): string {
  return ifBefore('1582-10-15', date, `${date} + ${daysToAdd(date)}`);
}

export function rebasedTimestamp(instant: string, timeZone: string): string {
  if (UTC_NAMES.test(timeZone)) {
    const days = daysToAdd(`CAST(make_timestamp(epoch_us(${instant})) AS DATE)`);
    return ifBefore(
      '1582-10-15',
      instant,
      `make_timestamptz(epoch_us(${instant}) + ${days} * ${MICROS_IN_DAY})`,
    );
  }
  const message = `A data file holds a timestamp from before 1900 that Spark wrote in its legacy calendar in the zone ${timeZone}, which Silt cannot convert exactly. Rewrite the table in Spark with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED. The stored value is `;
  return ifBefore(
    '1900-01-01',
    instant,
    raise(
      'INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME',
      `concat(${quoteString(message)}, ${instant}, '.')`,
      TIMESTAMP,
    ),
  );
}
