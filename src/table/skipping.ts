import type { FileFilter } from '../engine/file-filter.js';
import { allOf, call } from '../engine/functions/registry.js';
import { conjunctsOf, FALSE, substitute, TRUE } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { padded } from './read-files.js';
import type { RowAttributes } from './read-files.js';
import { FileFacts } from './skipping/facts.js';
import { every, FileTests, fixedTest } from './skipping/tests.js';

export interface SkippingPlan {
  /** Undefined if no file can be ruled out. */
  readonly filter?: FileFilter;
  /** Conditions on partition columns alone. */
  readonly partitionFilters: readonly Expression[];
  readonly dataFilters: readonly Expression[];
}

export interface SkippingOptions {
  /** Whether the conditions are only a part of some query, which may never evaluate them for a file. */
  readonly advisory?: boolean;
}

/** Generated queries often start their conditions with `true` or `1 = 1`. */
function isAlwaysTrue(term: Expression): boolean {
  if (term.kind === 'literal') return term.value === true;
  if (term.kind !== 'call' || term.name !== '=') return false;
  const [left, right] = term.args as [Expression, Expression];
  return (
    left.kind === 'literal' &&
    right.kind === 'literal' &&
    left.value !== null &&
    left.value === right.value
  );
}

/**
 * Turns conditions on rows into a test that keeps every file that might hold a matching row.
 * A file for which a condition fails with an error is kept, since its rows may never reach that
 * condition. But with no data filters, and unless `advisory`, the test is exact: every row of a
 * file that passes matches, and an error is raised as reading the file would raise it.
 */
export function planSkipping(
  attributes: RowAttributes,
  conditions: readonly Expression[],
  { advisory = false }: SkippingOptions = {},
): SkippingPlan {
  const facts = new FileFacts(attributes);
  const terms = conditions.flatMap(conjunctsOf).filter((term) => !isAlwaysTrue(term));
  const partitionFilters = terms.filter((term) => facts.isFixedInFile(term));
  const dataFilters = terms.filter((term) => !facts.isFixedInFile(term));
  const test = every([
    ...partitionFilters.map((term) => fixedTest(term)),
    new FileTests(facts).mayPassAll(dataFilters),
  ]);
  if (test === TRUE) return { partitionFilters, dataFilters };
  const mayMatch = call('coalesce', test, TRUE);
  const unpadded =
    dataFilters.length === 0 && !advisory
      ? call('if', mayMatch, allOf(partitionFilters), FALSE)
      : mayMatch;
  // Partition values are tested as they are read, which for a CHAR column is padded.
  const condition = substitute(
    unpadded,
    new Map(attributes.columns.map((each) => [each.id, padded(each).expression])),
  );
  return { filter: { facts: facts.usedBy(condition), condition }, partitionFilters, dataFilters };
}
