import type { FileFact, FileFilter } from '../engine/file-filter.js';
import { allOf, call } from '../engine/functions/registry.js';
import { isIntegral } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import {
  attributesIn,
  column,
  conjunctsOf,
  isConstant,
  isRowFunction,
  newAttribute,
  TRUE,
} from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { RowAttributes } from './read-files.js';

export interface SkippingPlan {
  /** Undefined if no file can be ruled out. */
  readonly filter?: FileFilter;
  /** Conditions that hold for every row of each file that passes. */
  readonly partitionFilters: readonly Expression[];
  readonly dataFilters: readonly Expression[];
}

/** Turns conditions on rows into a test that keeps every file that might hold a matching row. */
export function planSkipping(
  { table, columns }: RowAttributes,
  conditions: readonly Expression[],
): SkippingPlan {
  const fieldOf = new Map(
    columns.map((attribute, index) => [attribute, table.schema.fields[index]!]),
  );
  const partitions = columns.filter((attribute) =>
    table.partitionFields.includes(fieldOf.get(attribute)!),
  );
  const facts: FileFact[] = partitions.map((attribute) => ({
    kind: 'partition',
    attribute,
    name: table.physicalName(fieldOf.get(attribute)!),
  }));
  const terms = conditions.flatMap(conjunctsOf);
  const partitionFilters = terms.filter(
    (term) =>
      isRowFunction(term) &&
      attributesIn(term).every((attribute) => partitions.includes(attribute)),
  );
  const dataFilters = terms.filter((term) => !partitionFilters.includes(term));

  const tests = dataFilters.flatMap((term) => {
    if (term.kind !== 'call' || !['=', '<', '<=', '>', '>='].includes(term.name)) return [];
    const [left, right] = term.args as [Expression, Expression];
    const field = left.kind === 'column' ? fieldOf.get(left.attribute) : undefined;
    if (!field || !isConstant(right) || !(isIntegral(field.type) || field.type.kind === 'date'))
      return [];
    const bound = (section: string): Expression => {
      const attribute = newAttribute(section, field.type);
      facts.push({ kind: 'statistic', attribute, path: [section, table.physicalName(field)] });
      return castTo(column(attribute), right.type);
    };
    const low =
      term.name[0] !== '>'
        ? [call(term.name === '=' ? '<=' : term.name, bound('minValues'), right)]
        : [];
    const high =
      term.name[0] !== '<'
        ? [call(term.name === '=' ? '>=' : term.name, bound('maxValues'), right)]
        : [];
    // A missing statistic says nothing, so it keeps the file.
    return [...low, ...high].map((test) => call('coalesce', test, TRUE));
  });
  const all = [...partitionFilters, ...tests];
  return {
    filter: all.length > 0 ? { facts, condition: allOf(all) } : undefined,
    partitionFilters,
    dataFilters,
  };
}
