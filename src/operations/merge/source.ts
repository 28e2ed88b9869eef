import { numbered } from '../../engine/row-positions.js';
import { LONG } from '../../protocol/types.js';
import { attributesIn, newAttribute } from '../../sql/expression.js';
import type { Attribute } from '../../sql/expression.js';
import { expressionsOf, nodesOf, select, subqueriesIn } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { ResolvedMerge } from './resolve.js';

export interface StoredSource {
  readonly rows: Plan;
  readonly rowCount: number;
  /** Tells the source's rows apart, even equal ones. */
  readonly rowNumber: Attribute;
}

/** Evaluates the source once, so that every later stage sees the same rows. */
export async function storeSource({
  target,
  source,
  on,
  clauses,
}: ResolvedMerge): Promise<StoredSource> {
  const expressions = [...clauses.matched, ...clauses.notMatched].flatMap(
    ({ condition, assignments = [] }) => [
      condition,
      ...assignments.flatMap(({ value }) => (value === 'default' ? [] : value)),
    ],
  );
  const used = new Set(
    [on, ...expressions]
      .flatMap((each) => [each, ...subqueriesIn(each).flatMap(nodesOf).flatMap(expressionsOf)])
      .flatMap(attributesIn),
  );
  const rowNumber = newAttribute('number', LONG);
  const stored = await target.context.job.store(
    numbered(
      select(
        source.plan,
        source.plan.output.filter((attribute) => used.has(attribute)),
      ),
      rowNumber,
    ),
  );
  return { rows: stored.plan(), rowCount: stored.rowCount, rowNumber };
}
