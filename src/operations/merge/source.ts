import { rowNumber } from '../../engine/row-number.js';
import { attributesIn } from '../../sql/expression.js';
import type { Attribute } from '../../sql/expression.js';
import {
  expressionsOf,
  named,
  nodesOf,
  passThrough,
  project,
  subqueriesIn,
} from '../../sql/plan.js';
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
  const number = named('number', rowNumber([]));
  const kept = source.plan.output.filter((attribute) => used.has(attribute)).map(passThrough);
  const stored = await target.context.job.store(project(source.plan, [...kept, number]));
  return { rows: stored.plan(), rowCount: stored.rowCount, rowNumber: number.attribute };
}
