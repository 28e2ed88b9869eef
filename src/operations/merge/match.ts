import { allOf, call } from '../../engine/functions/registry.js';
import type { StoredRows } from '../../engine/job.js';
import { withEstimate } from '../../engine/row-estimate.js';
import { SiltError } from '../../errors.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { STRING } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { describe } from '../../sql/describe.js';
import {
  attributesFor,
  attributesIn,
  column,
  intLiteral,
  isRowFunction,
  literal,
  longLiteral,
  TRUE,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import {
  aggregate,
  extend,
  filter,
  join,
  limit,
  named,
  passThrough,
  project,
  select,
  unionAll,
} from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { FATES, prepareDecision } from '../../table/changes/decision.js';
import type { Decision } from '../../table/changes/decision.js';
import { editColumns, storedEdits } from '../../table/changes/edits.js';
import type { RowEdits } from '../../table/changes/edits.js';
import { anyOf, joinKeys, matchCondition } from './prune.js';
import type { ResolvedMerge } from './resolve.js';
import type { StoredSource } from './source.js';

export interface Matches {
  /** Absent if the statement only inserts. */
  readonly edits?: RowEdits;
  /** The source rows that match no row of the target. */
  readonly unmatched: Plan;
  /** How many of the edits are to rows that match no row of the source. */
  readonly bySource: { readonly updated: number; readonly deleted: number };
}

const NONE = { updated: 0, deleted: 0 };

/** Fails if two source rows match one row of the target. `pairs` has a row for each match. */
async function assertUnambiguous(
  merge: ResolvedMerge,
  source: StoredSource,
  pairs: Plan,
  sourceRow: Attribute,
): Promise<void> {
  const { context, fileKey, attributes } = merge.target;
  const count = named('count', call('count', column(sourceRow)));
  const example = named('example', call('min', column(sourceRow)));
  const groups = aggregate(pairs, [fileKey, attributes.rowIndex].map(passThrough), [
    count,
    example,
  ]);
  const repeated = limit(
    filter(groups, call('>', column(count.attribute), longLiteral(1))),
    intLiteral(1),
  );
  const [found] = (await context.job.rows(
    select(repeated, [count.attribute, example.attribute]),
  )) as [bigint, bigint][];
  if (!found) return;

  const equated = joinKeys(merge).map((key) => key.source);
  const keys =
    equated.length > 0
      ? equated
      : attributesIn(merge.on)
          .filter((each) => source.rows.output.includes(each))
          .map(column);
  const row = filter(source.rows, call('=', column(source.rowNumber), longLiteral(found[1])));
  const [values = []] = await context.job.rows(
    project(
      row,
      keys.map((key) => named('key', castTo(key, STRING))),
    ),
  );
  const described = keys
    .map((key, index) => `${describe(key)} = ${(values[index] as string | null) ?? 'NULL'}`)
    .join(', ');
  throw new SiltError(
    'DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE',
    `${found[0]} source rows match one row of the target${described && `, at ${described}`}, so it is unclear which should apply. Keep one source row for each key.`,
  );
}

async function countBySource(
  { target }: ResolvedMerge,
  { fate }: Decision,
  pairs: Plan,
  sourceRow: Attribute,
): Promise<Matches['bySource']> {
  const rows = filter(pairs, call('isnull', column(sourceRow)));
  const counts = await target.context.job.rows(
    aggregate(rows, [passThrough(fate)], [named('count', call('count', column(fate)))]),
  );
  const countOf = (name: (typeof FATES)[number]): number =>
    Number(counts.find(([code]) => code === FATES.indexOf(name))?.[1] ?? 0);
  return { updated: countOf('updated') + countOf('moved'), deleted: countOf('deleted') };
}

/** One decision for both kinds of target row. Those that match nothing have no source row number. */
function decisionFor(
  { target, clauses }: ResolvedMerge,
  { rowNumber }: StoredSource,
): Promise<Decision> {
  const branches = (['matched', 'notMatchedBySource'] as const).flatMap((when) => {
    const applies = call(when === 'matched' ? 'isnotnull' : 'isnull', column(rowNumber));
    return clauses[when].map((clause) => ({
      ...clause,
      condition: allOf([applies, clause.condition]),
    }));
  });
  return prepareDecision(target, branches);
}

/** Joins the source to the target, and stores what becomes of each target row. */
export async function matchRows(merge: ResolvedMerge, source: StoredSource): Promise<Matches> {
  const { target, on, clauses } = merge;
  const mayMatch = await matchCondition(merge, source);
  const mayChangeAlone = anyOf(
    clauses.notMatchedBySource.map(({ condition }) =>
      isRowFunction(condition) ? condition : TRUE,
    ),
  );
  const candidates = await target.candidates(
    clauses.notMatchedBySource.length > 0 ? anyOf([mayMatch, mayChangeAlone]) : mayMatch,
  );
  const size = candidates.reduce(
    (rows, { file }) => rows + (physicalRowCount(file) ?? file.size),
    0,
  );
  const rowsWhere = (condition: Expression): Plan =>
    withEstimate(filter(target.rows(candidates), condition), size);
  const matchable = rowsWhere(mayMatch);
  if (clauses.matched.length + clauses.notMatchedBySource.length === 0)
    return { unmatched: join('anti', source.rows, matchable, on), bySource: NONE };

  const decision = await decisionFor(merge, source);
  const own = editColumns(target, decision);
  const inputs: Plan[] = [join('inner', matchable, source.rows, on)];
  if (clauses.notMatchedBySource.length > 0) {
    const alone = join('anti', rowsWhere(mayChangeAlone), source.rows, on);
    inputs.push(
      extend(
        alone,
        source.rows.output.map((attribute) => ({
          attribute,
          expression: literal(null, attribute.type),
        })),
      ),
    );
  }
  const stored = await target.context.job.store(
    unionAll(inputs.map((rows) => select(decision.apply(rows, true), [...own, source.rowNumber]))),
  );
  const [sourceRow] = attributesFor([source.rowNumber]) as [Attribute];
  const pairs = stored.plan([...own, sourceRow]);

  // Rows that would all delete their match cannot disagree.
  const [first] = clauses.matched;
  const allowsRepeats = first !== undefined && !first.written && !first.assignments;
  if (!allowsRepeats) await assertUnambiguous(merge, source, pairs, sourceRow);
  return {
    edits: await storedEdits(
      target,
      candidates,
      decision,
      allowsRepeats ? withoutRepeats(stored) : stored,
    ),
    unmatched: join(
      'anti',
      source.rows,
      pairs,
      call('=', column(source.rowNumber), column(sourceRow)),
    ),
    bySource:
      clauses.notMatchedBySource.length > 0
        ? await countBySource(merge, decision, pairs, sourceRow)
        : NONE,
  };
}

/** One edit for each target row. Repeats are all deletes, so any of them will do. */
function withoutRepeats(stored: StoredRows): StoredRows {
  return {
    rowCount: stored.rowCount,
    plan(output = []) {
      const all = attributesFor(output);
      const items = all.map((attribute, index) => ({
        attribute: output[index]!,
        expression: index < 2 ? column(attribute) : call('any_value', column(attribute)),
      }));
      return aggregate(stored.plan(all), items.slice(0, 2), items.slice(2));
    },
  };
}
