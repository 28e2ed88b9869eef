import { allOf, call } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import { STRING } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { describe } from '../../sql/describe.js';
import { attributesIn, column, intLiteral, longLiteral } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { aggregate, filter, join, limit, named, passThrough, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { Pairs } from './pairs.js';
import { joinKeys } from './prune.js';
import type { ResolvedMerge } from './resolve.js';
import { hasIdentity } from './source.js';
import type { StableSource } from './source.js';

/** The values by which a user would know a source row. */
function keysOf(merge: ResolvedMerge, { rows }: StableSource): Expression[] {
  const equated = joinKeys(merge).map((key) => key.source);
  if (equated.length > 0) return equated;
  return attributesIn(merge.on)
    .filter((each) => rows.output.includes(each))
    .map(column);
}

/** Names one target row that several source rows match. */
export async function ambiguityError({
  merge,
  source,
  rows: pairs,
  identity,
}: Pairs): Promise<SiltError> {
  const { context, fileKey, attributes } = merge.target;
  const firstOf = async (rows: Plan): Promise<unknown[]> =>
    (await context.job.rows(limit(rows, intLiteral(1))))[0] ?? [];
  const count = named('count', call('count', intLiteral(1)));
  const groups = aggregate(pairs, [fileKey, attributes.rowIndex].map(passThrough), [count]);
  const [key, position, repeats] = (await firstOf(
    filter(groups, call('>', column(count.attribute), longLiteral(1))),
  )) as [number, bigint, bigint];
  const ofRow = allOf([
    call('=', column(fileKey), intLiteral(key)),
    call('=', column(attributes.rowIndex), longLiteral(position)),
  ]);
  const keys = keysOf(merge, source);
  const values = (await firstOf(
    project(
      join('semi', source.rows, filter(pairs, ofRow), hasIdentity(source, identity)),
      keys.map((each) => named('key', castTo(each, STRING))),
    ),
  )) as (string | null)[];
  const described = keys
    .map((each, index) => `${describe(each)} = ${values[index] ?? 'NULL'}`)
    .join(', ');
  return new SiltError(
    'DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE',
    `${repeats} source rows match one row of the target${described && `, at ${described}`}, so it is unclear which should apply. Keep one source row for each key.`,
  );
}
