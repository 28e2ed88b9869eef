import { allOf, call } from '../../engine/functions/registry.js';
import { BOOLEAN } from '../../protocol/types.js';
import { attributesFor, column, FALSE, literal, newAttribute, TRUE } from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import {
  aggregate,
  distinct,
  extend,
  filter,
  join,
  named,
  passThrough,
  project,
  select,
  unionAll,
} from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { FATES, prepareDecision } from '../../table/changes/decision.js';
import type { Decision, Fate } from '../../table/changes/decision.js';
import { countWhere } from '../../table/rules.js';
import type { ResolvedMerge } from './resolve.js';
import { hasIdentity } from './source.js';
import type { StableSource } from './source.js';

/**
 * The stored outcome of the join: a row for each match, and for each target row that may change
 * without one. It holds none of the source's values, which are looked up when they are written.
 */
export interface Pairs {
  readonly merge: ResolvedMerge;
  readonly source: StableSource;
  readonly decision: Decision;
  /** The target row's file key and position, then its fate and more. */
  readonly rows: Plan;
  readonly rowCount: number;
  readonly isMatched: Attribute;
  /** Copies of the source row's identity. */
  readonly identity: readonly Attribute[];
}

/** One decision for both kinds of target row. */
function decisionFor({ target, clauses }: ResolvedMerge, isMatched: Attribute): Promise<Decision> {
  const { matched, notMatchedBySource } = clauses;
  if (notMatchedBySource.length === 0) return prepareDecision(target, matched);
  const where = (applies: Expression, own: typeof matched): typeof matched =>
    own.map((clause) => ({ ...clause, condition: allOf([applies, clause.condition]) }));
  return prepareDecision(target, [
    ...where(column(isMatched), matched),
    ...where(call('not', column(isMatched)), notMatchedBySource),
  ]);
}

function withNullSource(rows: Plan, source: StableSource): Plan {
  return extend(
    rows,
    source.rows.output.map((attribute) => ({
      attribute,
      expression: literal(null, attribute.type),
    })),
  );
}

/** `matchable` are the target rows that may have a match, and `alone` those that may change without one. */
export async function storePairs(
  merge: ResolvedMerge,
  source: StableSource,
  matchable: Plan,
  alone: Plan | undefined,
): Promise<Pairs> {
  const { target, on } = merge;
  const isMatched = newAttribute('matched', BOOLEAN);
  const decision = await decisionFor(merge, isMatched);
  const ofSource = new Set(source.rows.output);
  const own = [
    ...new Set([
      target.fileKey,
      target.attributes.rowIndex,
      decision.fate,
      isMatched,
      ...decision.inputs,
    ]),
  ].filter((attribute) => !ofSource.has(attribute));
  const decided = (rows: Plan, expression: Expression): Plan =>
    select(decision.apply(extend(rows, [{ attribute: isMatched, expression }]), true), [
      ...own,
      ...source.identity,
    ]);
  const parts = [decided(join('inner', matchable, source.rows, on), TRUE)];
  if (alone)
    parts.push(decided(withNullSource(join('anti', alone, source.rows, on), source), FALSE));
  const stored = await target.context.job.store(unionAll(parts));
  const identity = attributesFor(source.identity);
  const rows = stored.plan([...own, ...identity]);
  return { merge, source, decision, rows, rowCount: stored.rowCount, isMatched, identity };
}

/** One pair for each target row. Repeats are all deletes, so any of them will do. */
function withoutRepeats(pairs: Plan): Plan {
  const [key, position, ...others] = pairs.output as [Attribute, Attribute, ...Attribute[]];
  const picked = others.map((each) => named(each.name, call('any_value', column(each))));
  return project(aggregate(pairs, [key, position].map(passThrough), picked), [
    ...[key, position].map(passThrough),
    ...others.map((attribute, index) => ({
      attribute,
      expression: column(picked[index]!.attribute),
    })),
  ]);
}

/** The rows that change, with their fates and new values. */
export function changesIn(pairs: Pairs, hasRepeats: boolean): Plan {
  const { merge, source, decision, isMatched, identity } = pairs;
  const all = filter(pairs.rows, call('isnotnull', column(decision.fate)));
  const changed = hasRepeats ? withoutRepeats(all) : all;
  if (!source.rows.output.some((attribute) => decision.inputs.has(attribute)))
    return decision.withValues(changed);
  const matched = filter(changed, column(isMatched));
  const joined = decision.withValues(
    join('inner', source.rows, matched, hasIdentity(source, identity)),
  );
  if (merge.clauses.notMatchedBySource.length === 0) return joined;
  const alone = withNullSource(filter(changed, call('not', column(isMatched))), source);
  const { output } = joined;
  return { ...unionAll([joined, select(decision.withValues(alone), output)]), output };
}

/** The source rows that match no row of the target. Undefined if it is quickly seen that there are none. */
export async function unmatchedRows(pairs: Pairs, sourceRows: number): Promise<Plan | undefined> {
  const { merge, source, identity } = pairs;
  const matched = filter(pairs.rows, column(pairs.isMatched));
  if (pairs.rowCount >= sourceRows) {
    const [found] = await countWhere(merge.target.context, distinct(select(matched, identity)), [
      TRUE,
    ]);
    if (found === sourceRows) return undefined;
  }
  return join('anti', source.rows, matched, hasIdentity(source, identity));
}

/** How many target rows change without a match. */
export async function countAlone({
  merge,
  decision: { fate },
  rows,
  isMatched,
}: Pairs): Promise<{ updated: number; deleted: number }> {
  const counts = await merge.target.context.job.rows(
    aggregate(
      filter(rows, call('not', column(isMatched))),
      [passThrough(fate)],
      [named('count', call('count', column(fate)))],
    ),
  );
  const countOf = (name: Fate): number =>
    Number(counts.find(([code]) => code === FATES.indexOf(name))?.[1] ?? 0);
  return { updated: countOf('updated') + countOf('moved'), deleted: countOf('deleted') };
}
