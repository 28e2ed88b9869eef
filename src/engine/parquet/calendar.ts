import { containsType } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { quoteIdentifier, quoteString, raise } from '../emit/quote.js';
import { freshVariable } from '../emit/variables.js';

/** What a file holds in Spark's legacy calendar, which is Julian before 15 October 1582. */
export interface LegacyCalendar {
  readonly dates: boolean;
  readonly timestamps: boolean;
  /** The writer's. Before 1900, the legacy calendar also has other zone offsets. */
  readonly timeZone: string;
  /** Whether a TIMESTAMP_NTZ column may have been a DATE when the file was written. */
  readonly widenedDates: boolean;
}

const JULIAN_MARCH_OF_YEAR_ZERO = -719_470;
const DAYS_IN_JULIAN_CENTURY = 36_525;
const MICROS_IN_DAY = 86_400_000_000;
const UTC_NAMES = /^((Etc\/)?(UTC|UCT|GMT|Universal|Zulu|Greenwich)([+-]?0+(:00)?)?|Z|[+-]00:00)$/;

/** The days to add so that the Gregorian calendar shows what the Julian one showed on `day`. */
function daysToAdd(day: string): string {
  const century = `floor((${day} - (${JULIAN_MARCH_OF_YEAR_ZERO})) / ${DAYS_IN_JULIAN_CENTURY})`;
  return `CAST(2 - ${century} + floor(${century} / 4) AS INTEGER)`;
}

function refusedBefore(limit: string, value: string, type: DataType, what: string): string {
  const message = quoteString(
    `A data file holds ${what} in Spark's legacy calendar, which Silt cannot convert exactly. Rewrite the table in Spark with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED. The stored value is `,
  );
  const refusal = raise(
    'INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME',
    `concat(${message}, ${value}, '.')`,
    type,
  );
  return `CASE WHEN ${value} < '${limit}' THEN ${refusal} ELSE ${value} END`;
}

function leafSql(value: string, type: DataType, { timeZone }: LegacyCalendar): string {
  const julian = (rebased: string): string =>
    `CASE WHEN ${value} < '1582-10-15' THEN ${rebased} ELSE ${value} END`;
  if (type.kind === 'date')
    return julian(`${value} + ${daysToAdd(`(${value} - DATE '1970-01-01')`)}`);
  if (type.kind === 'timestamp_ntz')
    return refusedBefore('1582-10-15', value, type, 'what may be a widened date from before 1582');
  if (!UTC_NAMES.test(timeZone))
    return refusedBefore(
      '1900-01-01',
      value,
      type,
      `a timestamp from before 1900, written in the zone ${timeZone}`,
    );
  const day = `(CAST(make_timestamp(epoch_us(${value})) AS DATE) - DATE '1970-01-01')`;
  return julian(`make_timestamptz(epoch_us(${value}) + ${daysToAdd(day)} * ${MICROS_IN_DAY})`);
}

/** A stored value, with every date and timestamp in it moved to the proleptic Gregorian calendar. */
export function rebasedSql(value: string, type: DataType, calendar: LegacyCalendar): string {
  const isLegacy = ({ kind }: DataType): boolean =>
    kind === 'timestamp'
      ? calendar.timestamps
      : calendar.dates && (kind === 'date' || (kind === 'timestamp_ntz' && calendar.widenedDates));
  if (!containsType(type, isLegacy)) return value;
  const item = freshVariable();
  const member = (of: string, index: number, memberType: DataType): string =>
    rebasedSql(`struct_extract_at(${of}, ${index + 1})`, memberType, calendar);
  switch (type.kind) {
    case 'array':
      return `list_transform(${value}, lambda ${item}: ${rebasedSql(item, type.element, calendar)})`;
    case 'map':
      return `map_from_entries(list_transform(map_entries(${value}), lambda ${item}: {'key': ${member(item, 0, type.key)}, 'value': ${member(item, 1, type.value)}}))`;
    case 'struct': {
      const members = type.fields.map(
        (field, index) => `${quoteIdentifier(field.name)} := ${member(value, index, field.type)}`,
      );
      return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
    }
    default:
      return leafSql(value, type, calendar);
  }
}
