import { allOf, call } from '../../engine/functions/registry.js';
import type { StoredRows } from '../../engine/job.js';
import { withEstimate } from '../../engine/row-estimate.js';
import { markedBlocks } from '../../engine/row-positions.js';
import type { MarkedBlock } from '../../engine/row-positions.js';
import { attributesFor, column, intLiteral, isRowFunction, TRUE } from '../../sql/expression.js';
import type { Attribute } from '../../sql/expression.js';
import { filter, join, select } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import type { RowRange } from '../splice-file.js';
import { prepareDecision } from './decision.js';
import type { Branch, Decision } from './decision.js';
import type { ChangeTarget, KeyedFile } from './target.js';
import { allUpdated, touchedFiles } from './touched-files.js';
import type { TouchedFile } from './touched-files.js';

export type { TouchedFile } from './touched-files.js';

/** The changes that a statement makes to existing rows. Each plan gives the same rows every time. */
export interface RowEdits {
  readonly decision: Decision;
  readonly touched: readonly TouchedFile[];
  /** Whether the edits are joined to the rows, which takes far more memory than computing them. */
  readonly areStored: boolean;
  /** The live rows of some files, or those in a range of one, with the decision's attributes. */
  allRows(files: readonly KeyedFile[], range?: RowRange): Plan;
  /** Only the rows that change. */
  changedRows(files: readonly KeyedFile[]): Plan;
  /** The same, where of the old row only its file key and position are used. */
  changes(files: readonly KeyedFile[]): Plan;
}

/** Where the rows of a plan with the decision's attributes lie, by fate. */
export function locateRows(
  target: ChangeTarget,
  { fate }: Decision,
  rows: Plan,
): Promise<MarkedBlock[]> {
  return markedBlocks(
    target.context.job,
    select(rows, [target.fileKey, target.attributes.rowIndex, fate]),
  );
}

export function within(rows: Plan, position: Attribute, range: RowRange | undefined): Plan {
  if (!range) return rows;
  return filter(
    rows,
    call(
      'and',
      call('>=', column(position), intLiteral(range.start)),
      call('<', column(position), intLiteral(range.end)),
    ),
  );
}

/** The columns in which decided rows are stored. More may follow them. */
export function editColumns(target: ChangeTarget, { fate, values }: Decision): Attribute[] {
  return [target.fileKey, target.attributes.rowIndex, fate, ...values.values()];
}

/** Edits that were computed once and stored, at most one for each row. */
export async function storedEdits(
  target: ChangeTarget,
  candidates: readonly KeyedFile[],
  decision: Decision,
  stored: StoredRows,
): Promise<RowEdits> {
  const own = editColumns(target, decision);
  const locator = own.slice(0, 2);
  const editsOf = (files: readonly KeyedFile[], output: readonly Attribute[]): Plan => {
    const keys = files.map(({ key }) => intLiteral(key));
    const ofFiles =
      files.length === touched.length ? TRUE : call('in', column(output[0]!), ...keys);
    return filter(stored.plan(output), allOf([call('isnotnull', column(decision.fate)), ofFiles]));
  };
  const joined = (type: 'left' | 'inner', files: readonly KeyedFile[], range?: RowRange): Plan => {
    const other = attributesFor(locator);
    const edits = within(editsOf(files, [...other, ...own.slice(2)]), other[1]!, range);
    const same = locator.map((attribute, index) =>
      call('=', column(attribute), column(other[index]!)),
    );
    // It is always the edits that should be hashed: a file has no more of them than it has rows.
    const rows = withEstimate(within(target.rows(files), locator[1]!, range), 10 * stored.rowCount);
    return join(type, rows, edits, allOf(files.length === 1 ? same.slice(1) : same));
  };
  const touched = touchedFiles(candidates, await locateRows(target, decision, stored.plan(own)));
  return {
    decision,
    touched,
    areStored: true,
    allRows: (files, range) => joined('left', files, range),
    changedRows: (files) => joined('inner', files),
    changes: (files) => editsOf(files, own),
  };
}

/** The edits of an UPDATE or a DELETE. */
export async function pickRows(target: ChangeTarget, branch: Branch): Promise<RowEdits> {
  const { condition, assignments = [] } = branch;
  // The rows are filtered first, so the branch applies to all that are left.
  const filtered = await prepareDecision(target, [{ ...branch, condition: TRUE }]);
  const candidates = await target.candidates(condition);
  const matching = (files: readonly KeyedFile[], checked = false): Plan =>
    filtered.apply(filter(target.rows(files), condition), checked);

  const isRepeatable = [condition, ...assignments.map(({ value }) => value)].every(
    (each) => each === 'default' || isRowFunction(each),
  );
  if (!isRepeatable) {
    const stored = await target.context.job.store(
      select(matching(candidates, true), editColumns(target, filtered)),
    );
    return storedEdits(target, candidates, filtered, stored);
  }
  // What depends on the row alone is cheaper to compute again than to store and join.
  const decision = await prepareDecision(target, [branch]);
  const known = condition === TRUE && decision.isPlainUpdate ? allUpdated(candidates) : undefined;
  const changedRows = (files: readonly KeyedFile[]): Plan =>
    decision.apply(filter(target.rows(files), condition), false);
  return {
    decision,
    touched:
      known ??
      touchedFiles(candidates, await locateRows(target, filtered, matching(candidates, true))),
    areStored: false,
    allRows: (files, range) =>
      decision.apply(within(target.rows(files), target.attributes.rowIndex, range), false),
    changedRows,
    changes: changedRows,
  };
}
