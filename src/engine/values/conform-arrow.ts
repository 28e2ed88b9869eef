// Arrow data made in JavaScript has doubles for all numbers, and zoneless times for all dates.
import { findField, isDatetime, isNumeric, sameType } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { physicalConverter } from './physical.js';
import type { Physical } from './physical.js';
import { formatTimestamp } from './text.js';

type Conversion = (value: Physical) => Physical;

/** For a column that the table takes on the same terms as the values of a written object. */
function conversionOf({ type: from }: Field, { name, type: to }: Field): Conversion | undefined {
  if (sameType(from, to)) return undefined;
  const convert = physicalConverter(to, name);
  if (from.kind === 'string')
    return isDatetime(to) || ['decimal', 'variant'].includes(to.kind) ? convert : undefined;
  if (isNumeric(from)) return isNumeric(to) && from.kind !== 'decimal' ? convert : undefined;
  if (!isDatetime(from) || from.kind === 'date' || !isDatetime(to)) return undefined;
  if (to.kind !== 'date') return (micros) => micros;
  return (micros) =>
    micros === null ? null : convert(formatTimestamp(micros as bigint).split('T')[0]);
}

/** Arrow's columns with the types of the `known` ones, where each value can be checked on its own. */
export function conformedArrow(
  given: readonly Field[],
  known: readonly Field[],
): { fields: Field[]; conversions: (Conversion | undefined)[] } {
  const targets = given.map((each) => findField(known, each.name) ?? each);
  const conversions = given.map((each, index) => conversionOf(each, targets[index]!));
  return {
    fields: given.map((each, index) => (conversions[index] ? targets[index]! : each)),
    conversions,
  };
}
