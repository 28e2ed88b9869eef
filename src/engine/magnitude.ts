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

/** Which of `count` equal parts of the range from `low` to `high` a magnitude lies in. */
export function bucketOf(size: Expression, low: number, high: number, count: number): Expression {
  const scale = count / (high - low || 1);
  return nativeCall(
    'bucket',
    DOUBLE,
    [size],
    ([value]) => `floor((${value} - (${low.toExponential()})) * ${scale.toExponential()})`,
  );
}
