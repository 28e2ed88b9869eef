import { allOf, call } from '../../engine/functions/registry.js';
import { BOOLEAN } from '../../protocol/types.js';
import {
  attributesFor,
  column,
  FALSE,
  isRowFunction,
  literal,
  newAttribute,
  TRUE,
} from '../../sql/expression.js';
import type { Attribute, Expression } from '../../sql/expression.js';
import {
  aggregate,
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
import { joinedEdits, locateRows } from '../../table/changes/edits.js';
import type { RowEdits } from '../../table/changes/edits.js';
import type { KeyedFile } from '../../table/changes/target.js';
import { repeatsRows, touchedFiles } from '../../table/changes/touched-files.js';
import { ambiguityError } from './ambiguity.js';
import { anyOf, joinKeys } from './prune.js';
import type { ResolvedMerge } from './resolve.js';
import { hasIdentity } from './source.js';
import type { StableSource } from './source.js';

export interface Matches {
  /** Absent if the statement only inserts. */
  readonly edits?: RowEdits;
  /** The source rows that match no row of the target. */
  readonly unmatched: Plan;
  /** How many of the edits are to rows that match no row of the source. */
  readonly bySource: { readonly updated: number; readonly deleted: number };
}

const NONE = { updated: 0, deleted: 0 };

/** What a target row must meet for a NOT MATCHED BY SOURCE clause to apply. */
function mayChangeAlone({ clauses }: ResolvedMerge): Expression {
  return anyOf(
    clauses.notMatchedBySource.map(({ condition }) =>
      isRowFunction(condition) ? condition : TRUE,
    ),
  );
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

/**
 * The stored outcome of the join: a row for each match, and for each target row that may change
 * without one. It holds none of the source's values, which are looked up when they are written.
 */
class Pairs {
  private constructor(
    private readonly merge: ResolvedMerge,
    private readonly source: StableSource,
    private readonly decision: Decision,
    private readonly isMatched: Attribute,
    private readonly identity: readonly Attribute[],
    private readonly rows: Plan,
  ) {}

  static async store(
    merge: ResolvedMerge,
    source: StableSource,
    candidates: readonly KeyedFile[],
    matchable: Plan,
  ): Promise<Pairs> {
    const { target, on, clauses } = merge;
    const isMatched = newAttribute('matched', BOOLEAN);
    const decision = await decisionFor(merge, isMatched);
    const inputs = [
      extend(join('inner', matchable, source.rows, on), [
        { attribute: isMatched, expression: TRUE },
      ]),
    ];
    if (clauses.notMatchedBySource.length > 0) {
      const rows = filter(target.rows(candidates), mayChangeAlone(merge));
      inputs.push(
        extend(join('anti', rows, source.rows, on), [
          { attribute: isMatched, expression: FALSE },
          ...source.rows.output.map((attribute) => ({
            attribute,
            expression: literal(null, attribute.type),
          })),
        ]),
      );
    }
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
    const stored = await target.context.job.store(
      unionAll(
        inputs.map((rows) => select(decision.apply(rows, true), [...own, ...source.identity])),
      ),
    );
    const identity = attributesFor(source.identity);
    return new Pairs(
      merge,
      source,
      decision,
      isMatched,
      identity,
      stored.plan([...own, ...identity]),
    );
  }

  async edits(candidates: readonly KeyedFile[]): Promise<RowEdits> {
    const { merge, source, decision, identity, rows } = this;
    const { target } = merge;
    const blocks = await locateRows(target, decision, rows);
    const hasRepeats = repeatsRows(blocks);
    // Rows that would all delete their match cannot disagree.
    const [first] = merge.clauses.matched;
    if (hasRepeats && (!first || first.written || first.assignments))
      throw await ambiguityError(merge, source, rows, identity);
    const changed = filter(rows, call('isnotnull', column(decision.fate)));
    const changes = this.withSourceRows(hasRepeats ? withoutRepeats(changed) : changed);
    return joinedEdits(
      target,
      decision,
      touchedFiles(candidates, blocks),
      decision.withValues(changes),
    );
  }

  private withSourceRows(pairs: Plan): Plan {
    const { merge, source, decision, identity } = this;
    if (!source.rows.output.some((attribute) => decision.inputs.has(attribute))) return pairs;
    const isSame = hasIdentity(source, identity);
    return merge.clauses.notMatchedBySource.length > 0
      ? join('left', pairs, source.rows, allOf([column(this.isMatched), isSame]))
      : join('inner', source.rows, pairs, isSame);
  }

  unmatched(): Plan {
    const matched = filter(this.rows, column(this.isMatched));
    return join('anti', this.source.rows, matched, hasIdentity(this.source, this.identity));
  }

  async countBySource(): Promise<Matches['bySource']> {
    if (this.merge.clauses.notMatchedBySource.length === 0) return NONE;
    const { fate } = this.decision;
    const alone = filter(this.rows, call('not', column(this.isMatched)));
    const counts = await this.merge.target.context.job.rows(
      aggregate(alone, [passThrough(fate)], [named('count', call('count', column(fate)))]),
    );
    const countOf = (name: Fate): number =>
      Number(counts.find(([code]) => code === FATES.indexOf(name))?.[1] ?? 0);
    return { updated: countOf('updated') + countOf('moved'), deleted: countOf('deleted') };
  }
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

/** Joins the source to the target. Every target row that matches meets `mayMatch`. */
export async function matchRows(
  merge: ResolvedMerge,
  source: StableSource,
  mayMatch: Expression,
): Promise<Matches> {
  const { target, on, clauses } = merge;
  const candidates = await target.candidates(
    clauses.notMatchedBySource.length > 0 ? anyOf([mayMatch, mayChangeAlone(merge)]) : mayMatch,
  );
  // The engine skips row groups by the keys of a join on its own, unless NULL keys match.
  const needsFilter = joinKeys(merge).some(({ nullsMatch }) => nullsMatch);
  const matchable = filter(target.rows(candidates), needsFilter ? mayMatch : undefined);
  if (clauses.matched.length + clauses.notMatchedBySource.length === 0)
    return { unmatched: join('anti', source.rows, matchable, on), bySource: NONE };
  const pairs = await Pairs.store(merge, source, candidates, matchable);
  return {
    edits: await pairs.edits(candidates),
    unmatched: pairs.unmatched(),
    bySource: await pairs.countBySource(),
  };
}
