import { DOUBLE, isDatetime, isIntegral } from '../protocol/types.js';
import type { Expression } from '../sql/expression.js';
import { nativeCall } from './native-call.js';

/** A DOUBLE that never falls as a number or a time rises, whatever the time zone. Other types have none. */
export function magnitude(value: Expression): Expression | undefined {
  const { type } = value;
  if (isDatetime(type))
    return nativeCall('magnitude', DOUBLE, [value], ([time]) => `epoch(${time})`);
  if (!isIntegral(type) && type.kind !== 'decimal') return undefined;
  return nativeCall('magnitude', DOUBLE, [value], ([number]) => `CAST(${number} AS DOUBLE)`);
}

/** Neighbouring buckets differ in their distance from the pivot by about one part in this many. */
const RESOLUTION = 24;

/**
 * Numbers buckets of magnitudes that widen with their distance from `pivot`, so that a few thousand
 * cover any values, whose range need not be known. The narrowest are a microsecond wide.
 */
export function bucketOf(size: Expression, pivot: Expression): Expression {
  return nativeCall(
    'bucket',
    DOUBLE,
    [size, pivot],
    ([value, centre]) => `floor(${RESOLUTION} * asinh((${value} - ${centre}) * 1e6))`,
  );
}
