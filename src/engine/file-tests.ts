import { arrayOf, BOOLEAN, INTERVAL_UNIT_SIZE, isIntegral } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import type { Expression } from '../sql/expression.js';
import { nativeCast, stringList } from './emit/quote.js';
import { freshVariable } from './emit/variables.js';
import { nativeCall } from './native-call.js';

/** The value, or NULL where working it out fails. */
export function attempt(value: Expression): Expression {
  return nativeCall('attempt', value.type, [value], ([sql]) => `TRY(${sql})`);
}

export type Side = 'low' | 'high';

/** What may make a logged bound differ from the values in its file. */
export interface BoundQuirks {
  /** Longer strings are cut off. */
  readonly prefixLength: number;
  /** A DOUBLE's bound may be the shortest text of a FLOAT. */
  readonly mayBeWidened: boolean;
}

const SIGNS = { low: '-', high: '+' };
/** Digits that survive a trip through a double, with one to spare for sloppy scaling. */
const EXACT_DIGITS = 14;

function shiftedSql(value: string, type: DataType, side: Side, micros: string | number): string {
  return `${type.kind === 'timestamp' ? 'make_timestamptz' : 'make_timestamp'}(epoch_us(${value}) ${SIGNS[side]} ${micros})`;
}

function safeBoundSql(bound: string, type: DataType, side: Side, quirks: BoundQuirks): string {
  const sign = SIGNS[side];
  switch (type.kind) {
    case 'long':
      // Some writers take numbers through a double, whose steps reach 1024 in this range.
      return `CASE WHEN ${bound} BETWEEN -${Number.MAX_SAFE_INTEGER} AND ${Number.MAX_SAFE_INTEGER} THEN ${bound} ELSE TRY(${bound} ${sign} 2048) END`;
    case 'decimal': {
      if (type.precision <= EXACT_DIGITS) return bound;
      const size = `abs(CAST(${bound} AS DOUBLE))`;
      return `CASE WHEN ${size} < 1e${EXACT_DIGITS - type.scale} THEN ${bound} ELSE TRY(${nativeCast(`${bound} ${sign} ${nativeCast(`${size} * 1e-${EXACT_DIGITS}`, type)}`, type)}) END`;
    }
    case 'float':
    case 'double': {
      const widened = type.kind === 'double' && quirks.mayBeWidened;
      return `nullif(${widened ? `${bound} ${sign} (abs(${bound}) * 1.2e-7 + 1e-44)` : bound}, ${nativeCast("'NaN'", type)})`;
    }
    case 'timestamp':
    case 'timestamp_ntz':
      // Bounds keep milliseconds. They also drop the seconds that zone offsets had until 1972.
      return shiftedSql(
        bound,
        type,
        side,
        `CASE WHEN ${bound} < '1973-01-01' THEN 60000000 ELSE ${side === 'high' ? 999 : 0} END`,
      );
    case 'string': {
      if (side === 'low') return bound;
      // After a cut, writers add nothing, or a character that is not always the highest.
      const prefix = `rtrim(${bound}, '?\x7f\ufffd\u{10ffff}')`;
      const high = `CASE WHEN strlen(${bound}) < ${quirks.prefixLength - 3} THEN ${bound} ELSE greatest(${bound}, ${prefix} || repeat('\u{10ffff}', 64)) END`;
      if (type.limit?.kind !== 'char') return high;
      // Values are padded as they are read, which changes their order only beside a control character.
      return `CASE WHEN NOT regexp_matches(${bound}, '[[:cntrl:]]') THEN ${high} || repeat(' ', ${type.limit.length} - length(${bound})) END`;
    }
    default:
      return bound;
  }
}

/** A logged minimum or maximum, moved out so that it holds whichever writer logged it. */
export function safeBound(bound: Expression, side: Side, quirks: BoundQuirks): Expression {
  return nativeCall('bound', bound.type, [bound], ([sql]) =>
    safeBoundSql(sql!, bound.type, side, quirks),
  );
}

/** How far the clocks of two time zones can differ. */
const MOST_ZONE_HOURS = 26;

/** A timestamp moved out by `hoursInUtc`, or in another session zone by the most that zones differ. */
export function zoneMargin(value: Expression, side: Side, hoursInUtc: number): Expression {
  return nativeCall('margin', value.type, [value], ([sql], { timeZone }) =>
    shiftedSql(
      sql!,
      value.type,
      side,
      (timeZone === 'UTC' ? hoursInUtc : MOST_ZONE_HOURS) * Number(INTERVAL_UNIT_SIZE.hour),
    ),
  );
}

/** Whole numbers and strings go as one literal, which the engine parses many times faster. */
function constantList(items: readonly Expression[], type: DataType): Expression {
  const texts = items.map((item) => {
    const value =
      item.kind === 'cast' && item.mode === 'implicit' && isIntegral(item.operand.type)
        ? item.operand
        : item;
    return value.kind === 'literal' ? (value.value?.toString() ?? null) : undefined;
  });
  if (!(isIntegral(type) || type.kind === 'string') || !texts.every((text) => text !== undefined))
    return nativeCall('list', arrayOf(type), items, (list) => `[${list.join(', ')}]`);
  return nativeCall('list', arrayOf(type), [], () => nativeCast(stringList(texts), arrayOf(type)));
}

/** Whether one of many constants lies in a range, by binary search. NULL if a bound is. */
export function anyWithin(
  low: Expression,
  high: Expression,
  items: readonly Expression[],
): Expression {
  const steps = Array.from(
    { length: Math.floor(Math.log2(items.length)) + 1 },
    (_, power) => 2 ** power,
  ).reverse();
  return nativeCall(
    'any_within',
    BOOLEAN,
    [low, high, constantList(items, low.type)],
    ([from, to, list]) => {
      const [below, step] = [freshVariable(), freshVariable()];
      const sorted = `list_sort(${list}, 'ASC', 'NULLS LAST')`;
      const countBelow = `list_reduce([${steps.join(', ')}], lambda ${below}, ${step}: CASE WHEN ${sorted}[${below} + ${step}] < ${from} THEN ${below} + ${step} ELSE ${below} END, 0)`;
      return `CASE WHEN ${from} IS NOT NULL AND ${to} IS NOT NULL THEN coalesce(${sorted}[${countBelow} + 1] <= ${to}, false) END`;
    },
  );
}

/** Whether a string from `low` to `high` may start with a prefix. */
export function mayStartWith(low: Expression, high: Expression, prefix: Expression): Expression {
  return nativeCall(
    'may_start_with',
    BOOLEAN,
    [low, high, prefix],
    ([from, to, start]) =>
      `(${from} < ${start} OR starts_with(${from}, ${start})) AND ${to} >= ${start}`,
  );
}

/** Whether a string from `low` to `high` may lack a prefix. */
export function mayStartOtherwise(
  low: Expression,
  high: Expression,
  prefix: Expression,
): Expression {
  return nativeCall(
    'may_start_otherwise',
    BOOLEAN,
    [low, high, prefix],
    ([from, to, start]) => `NOT (starts_with(${from}, ${start}) AND starts_with(${to}, ${start}))`,
  );
}
