import { INTERVAL_UNIT_SIZE, intervalUnits, typeName } from '../../protocol/types.js';
import type { DataType, DecimalType, IntervalType } from '../../protocol/types.js';
import { INTERVAL_SEPARATORS } from '../../sql/describe.js';
import { member } from './fragments.js';
import { asText, MAX_LONG } from './numbers.js';
import { toWallClock } from './time-zone.js';
import { ifPresent, joinList, mapList, once } from './variables.js';

/** The bits in a mantissa. */
export const DOUBLE_BITS = 53;
const FLOAT_BITS = 24;

/** The fewest digits that tell a number apart. The engine's own text for a float can have more. */
function shortestText(value: string, bits: number): string {
  if (bits === DOUBLE_BITS) return asText(value);
  const rounded = (digits: number): string => `printf('%.${digits - 1}e', ${value})`;
  const tries = [6, 7, 8].map(
    (digits) => `WHEN TRY_CAST(${rounded(digits)} AS FLOAT) = ${value} THEN ${rounded(digits)}`,
  );
  return asText(`CAST(CASE ${tries.join(' ')} ELSE ${rounded(9)} END AS DOUBLE)`);
}

/** A number's digits without a sign. Java 17 drops only the last few of a whole number that fits a long. */
export function digitText(value: string, bits: number): string {
  const dropped = `CAST(floor(greatest(floor(log2(abs(${value}))) - ${bits + 1}, 0) * log10(2)) AS INTEGER)`;
  const least = bits === DOUBLE_BITS ? Number.MIN_VALUE : 2 ** -149;
  const whole = asText(`round(CAST(CAST(abs(${value}) AS BIGINT) AS HUGEINT), -${dropped})`);
  return `CASE WHEN abs(${value}) >= ${2 ** bits} AND abs(${value}) < ${MAX_LONG + 1n} THEN ${whole} || '.' WHEN abs(${value}) = ${least} THEN '${bits === DOUBLE_BITS ? '4.9e-324' : '1.4e-45'}' ELSE ${shortestText(`abs(${value})`, bits)} END`;
}

/** Java's text for a double or float: plain from 0.001 up to 10,000,000, and like 1.0E7 beyond. */
function floatingText(sql: string, bits: number): string {
  return once(sql, (value) => {
    const scientific = once(digitText(value, bits), (text) => {
      const exponent = `CASE WHEN contains(${text}, 'e') THEN CAST(split_part(${text}, 'e', 2) AS INTEGER) WHEN prefix(${text}, '0') THEN -4 ELSE strpos(${text}, '.') - 2 END`;
      return `regexp_replace(regexp_replace(${text}, 'e.*|\\.', '', 'g') || '0', '^0*(.)(.+?)0*$', '\\1.\\2E') || ${exponent}`;
    });
    return `CASE WHEN abs(${value}) >= 1e-3 AND abs(${value}) < 1e7 OR ${value} = 0 THEN ${shortestText(value, bits)} WHEN isnan(${value}) THEN 'NaN' ELSE if(${value} < 0, '-', '') || CASE WHEN isinf(${value}) THEN 'Infinity' ELSE ${scientific} END END`;
  });
}

function decimalText(sql: string, { precision, scale }: DecimalType): string {
  return precision > scale ? asText(sql) : `replace(${asText(sql)}, '.', '0.')`;
}

/** A year of at least four digits, with a sign if it has more. It names `year` twice. */
export function yearText(year: string): string {
  return `printf(CASE WHEN ${year} BETWEEN 0 AND 9999 THEN '%04d' ELSE '%+05d' END, ${year})`;
}

function datetimeText(sql: string): string {
  return once(sql, (value) => {
    const rest = `regexp_replace(${asText(value)}, '^\\d+| \\(BC\\)', '', 'g')`;
    return `CASE WHEN year(${value}) BETWEEN 1 AND 9999 THEN ${asText(value)} ELSE ${yearText(`year(${value})`)} || ${rest} END`;
  });
}

function intervalText(sql: string, type: IntervalType): string {
  const units = intervalUnits(type);
  const format = units
    .map(
      (unit, index) =>
        `${index ? INTERVAL_SEPARATORS[unit] : ''}${['year', 'month', 'day'].includes(unit) ? '%d' : '%02d'}`,
    )
    .join('');
  return once(sql, (value) => {
    const fields = units.map(
      (unit, index) =>
        `abs(${value}${index ? ` % ${INTERVAL_UNIT_SIZE[units[index - 1]!]}` : ''} // ${INTERVAL_UNIT_SIZE[unit]})`,
    );
    const fraction =
      type.to === 'second'
        ? ` || rtrim(rtrim(printf('.%06d', abs(${value} % 1000000)), '0'), '.')`
        : '';
    const suffix = typeName(type).slice('interval'.length).toUpperCase();
    return `(if(${value} < 0, 'INTERVAL ''-', 'INTERVAL ''') || printf('${format}', ${fields.join(', ')})${fraction} || '''${suffix}')`;
  });
}

/** Spark's `CAST(value AS STRING)`. `variantText` writes the same for a variant. */
export function castToText(
  sql: string,
  from: DataType,
  timeZone: string,
  variantText: (sql: string) => string,
): string {
  const part = (value: string, type: DataType): string =>
    `coalesce(${castToText(value, type, timeZone, variantText)}, 'null')`;
  switch (from.kind) {
    case 'string':
      return sql;
    case 'binary':
      return `decode(${sql})`;
    case 'float':
      return floatingText(sql, FLOAT_BITS);
    case 'double':
      return floatingText(sql, DOUBLE_BITS);
    case 'decimal':
      return decimalText(sql, from);
    case 'date':
    case 'timestamp_ntz':
      return datetimeText(sql);
    case 'timestamp':
      return datetimeText(toWallClock(sql, timeZone));
    case 'yearMonthInterval':
    case 'dayTimeInterval':
      return intervalText(sql, from);
    case 'variant':
      return variantText(sql);
    case 'array':
      return `('[' || ${joinList(
        mapList(sql, (item) => part(item, from.element)),
        "', '",
      )} || ']')`;
    case 'map': {
      const entries = mapList(
        `map_entries(${sql})`,
        (entry) =>
          `${part(`${entry}['key']`, from.key)} || ' -> ' || ${part(`${entry}['value']`, from.value)}`,
      );
      return `('{' || ${joinList(entries, "', '")} || '}')`;
    }
    case 'struct':
      return ifPresent(sql, (value) => {
        const members = from.fields.map(({ type }, index) => part(member(value, index), type));
        return `'{' || concat_ws(', ', ${members.join(', ') || "''"}) || '}'`;
      });
    default:
      return asText(sql);
  }
}
