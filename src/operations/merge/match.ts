import { allOf, anyOf } from '../../engine/functions/registry.js';
import { conjunctsOf, isRowFunction } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { mayFail } from '../../sql/may-fail.js';
import { filter, join } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { joinedEdits, locateRows } from '../../table/changes/edits.js';
import type { RowEdits } from '../../table/changes/edits.js';
import type { KeyedFile } from '../../table/changes/target.js';
import { repeatsRows, touchedFiles } from '../../table/changes/touched-files.js';
import { ambiguityError } from './ambiguity.js';
import { changesIn, countAlone, storePairs, unmatchedRows } from './pairs.js';
import type { Pairs } from './pairs.js';
import { joinKeys } from './prune.js';
import type { SourceSurvey } from './prune.js';
import type { ResolvedMerge } from './resolve.js';
import type { StableSource } from './source.js';

export interface Matches {
  /** Absent if the statement only inserts. */
  readonly edits?: RowEdits;
  /** The source rows that match no row of the target. Absent if none will be inserted. */
  readonly unmatched?: Plan;
  /** How many of the edits are to rows that match no row of the source. */
  readonly bySource: { readonly updated: number; readonly deleted: number };
}

const NONE = { updated: 0, deleted: 0 };

/**
 * What a target row must meet for a NOT MATCHED BY SOURCE clause to apply, by the terms that are
 * `usable`. Undefined if there is no such clause.
 */
function aloneCondition(
  { clauses: { notMatchedBySource } }: ResolvedMerge,
  usable: (term: Expression) => boolean,
): Expression | undefined {
  if (notMatchedBySource.length === 0) return undefined;
  return anyOf(
    notMatchedBySource.map(({ condition }) => allOf(conjunctsOf(condition).filter(usable))),
  );
}

async function editsOf(pairs: Pairs, candidates: readonly KeyedFile[]): Promise<RowEdits> {
  const {
    merge: { target, clauses },
    decision,
  } = pairs;
  const blocks = await locateRows(target, decision, pairs.rows);
  const hasRepeats = repeatsRows(blocks);
  // Rows that would all delete their match cannot disagree.
  const [first] = clauses.matched;
  if (hasRepeats && (!first || first.written || first.assignments))
    throw await ambiguityError(pairs);
  return joinedEdits(
    target,
    decision,
    touchedFiles(candidates, blocks),
    changesIn(pairs, hasRepeats),
  );
}

/** Joins the source to the target, and works out what becomes of the rows of both. */
export async function matchRows(
  merge: ResolvedMerge,
  source: StableSource,
  { mayMatch, rowCount }: SourceSurvey,
): Promise<Matches> {
  const { target, on, clauses } = merge;
  const mayChangeAlone = aloneCondition(merge, isRowFunction);
  const candidates = await target.candidates(
    mayChangeAlone ? anyOf([mayMatch, mayChangeAlone]) : mayMatch,
  );
  // The engine skips row groups by the keys of a join on its own, unless NULL keys match.
  const needsFilter = joinKeys(merge).some(({ nullsMatch }) => nullsMatch);
  const matchable = filter(target.rows(candidates), needsFilter ? mayMatch : undefined);
  if (clauses.matched.length === 0 && !mayChangeAlone)
    return { unmatched: join('anti', source.rows, matchable, on), bySource: NONE };
  // This filter meets matched rows too.
  const alone =
    mayChangeAlone &&
    filter(
      target.rows(candidates),
      aloneCondition(merge, (term) => !mayFail(term)),
    );
  const pairs = await storePairs(merge, source, matchable, alone);
  return {
    edits: await editsOf(pairs, candidates),
    unmatched: clauses.notMatched.length > 0 ? await unmatchedRows(pairs, rowCount) : undefined,
    bySource: alone ? await countAlone(pairs) : NONE,
  };
}
