import { allOf, call } from '../../engine/functions/registry.js';
import { withEstimate } from '../../engine/row-estimate.js';
import { markedBlocks } from '../../engine/row-positions.js';
import type { MarkedBlock } from '../../engine/row-positions.js';
import { INT } from '../../protocol/types.js';
import { column, intLiteral, isRowFunction, newAttribute, TRUE } from '../../sql/expression.js';
import type { Attribute } from '../../sql/expression.js';
import { filter, join, named, nodesOf, passThrough, project, select } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { prepareDecision } from './decision.js';
import type { Branch, Decision } from './decision.js';
import type { ChangeTarget, KeyedFile } from './target.js';
import { allUpdated, rangeAround, touchedFiles } from './touched-files.js';
import type { RowRange, TouchedFile } from './touched-files.js';

/** The changes that a statement makes to existing rows. Each plan gives the same rows every time. */
export interface RowEdits {
  readonly decision: Decision;
  readonly touched: readonly TouchedFile[];
  /** Whether the edits are joined to the rows, which takes far more memory than computing them. */
  readonly areStored: boolean;
  /** The live rows of some files, or those in a range of one, with the decision's attributes. */
  allRows(files: readonly KeyedFile[], range?: RowRange): Plan;
  /** Only the rows that change. */
  changedRows(files: readonly TouchedFile[]): Plan;
  /** The same, where of the old row only its file key and position are used. */
  changes(files: readonly TouchedFile[]): Plan;
  /** The same edits, to be read a few files at a time. Until then, each plan may read all of a MERGE's source. */
  settled(): Promise<RowEdits>;
}

/** Where the rows of a plan with the decision's attributes lie, by fate. */
export function locateRows(
  target: ChangeTarget,
  { fate }: Decision,
  rows: Plan,
): Promise<MarkedBlock[]> {
  const located = select(rows, [target.fileKey, target.attributes.rowIndex, fate]);
  return markedBlocks(target.context.job, located);
}

function within(rows: Plan, position: Attribute, range: RowRange | undefined): Plan {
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

/** The rows of `files`, which are some of those that are `touched`. */
function ofFiles(
  rows: Plan,
  fileKey: Attribute,
  files: readonly KeyedFile[],
  touched: readonly KeyedFile[],
): Plan {
  if (files.length === touched.length) return rows;
  const start = files.reduce((least, { key }) => Math.min(least, key), Infinity);
  const end = files.reduce((bound, { key }) => Math.max(bound, key + 1), 0);
  const near = within(rows, fileKey, { start, end });
  if (end - start === files.length) return near;
  const listed = newAttribute('key', INT);
  const keys: Plan = {
    kind: 'values',
    output: [listed],
    rows: files.map(({ key }) => [intLiteral(key)]),
  };
  return join('semi', near, keys, call('=', column(fileKey), column(listed)));
}

function editColumns(target: ChangeTarget, { fate, values }: Decision): Attribute[] {
  return [target.fileKey, target.attributes.rowIndex, fate, ...values.values()];
}

/** Edits that a plan gives, one for each changed row, and that are joined to the rows by position. */
export function joinedEdits(
  target: ChangeTarget,
  decision: Decision,
  touched: readonly TouchedFile[],
  all: Plan,
): RowEdits {
  const own = editColumns(target, decision);
  const locator = own.slice(0, 2);
  const changes = (files: readonly KeyedFile[]): Plan =>
    select(ofFiles(all, target.fileKey, files, touched), own);
  const count = touched.reduce((sum, file) => sum + file.updated + file.moved + file.deleted, 0);
  const joined = (type: 'left' | 'inner', files: readonly KeyedFile[], range?: RowRange): Plan => {
    const renamed = locator.map((attribute) => named(attribute.name, column(attribute)));
    const edits = project(within(changes(files), locator[1]!, range), [
      ...renamed,
      ...own.slice(2).map(passThrough),
    ]);
    const same = renamed.map(({ attribute, expression }) =>
      call('=', expression, column(attribute)),
    );
    // It is always the edits that should be hashed: a file has no more of them than it has rows.
    const rows = withEstimate(within(target.rows(files), locator[1]!, range), 10 * count);
    return join(type, rows, edits, allOf(files.length === 1 ? same.slice(1) : same));
  };
  const isStoredWhole = !nodesOf(all).some(({ kind }) => kind === 'join' || kind === 'aggregate');
  const settle = async (): Promise<RowEdits> =>
    joinedEdits(
      target,
      decision,
      touched,
      (await target.context.job.store(changes(touched))).plan(),
    );
  let settling: Promise<RowEdits> | undefined;
  const edits: RowEdits = {
    decision,
    touched,
    areStored: true,
    allRows: (files, range) => joined('left', files, range),
    changedRows: (files) => joined('inner', files),
    changes,
    settled: () => (settling ??= isStoredWhole ? Promise.resolve(edits) : settle()),
  };
  return edits;
}

/** The edits of an UPDATE or a DELETE. */
export async function pickRows(target: ChangeTarget, branch: Branch): Promise<RowEdits> {
  const { condition, assignments = [] } = branch;
  // The rows are filtered first, so the branch applies to all that are left.
  const filtered = await prepareDecision(target, [{ ...branch, condition: TRUE }]);
  const candidates = await target.candidates(condition);
  const matching = filtered.apply(filter(target.rows(candidates), condition), true);

  const isRepeatable = [condition, ...assignments.map(({ value }) => value)].every(
    (each) => each === 'default' || isRowFunction(each),
  );
  if (!isRepeatable) {
    const stored = await target.context.job.store(select(matching, editColumns(target, filtered)));
    const blocks = await locateRows(target, filtered, stored.plan());
    return joinedEdits(target, filtered, touchedFiles(candidates, blocks), stored.plan());
  }
  // What depends on the row alone is cheaper to compute again than to store and join.
  const decision = await prepareDecision(target, [branch]);
  const known = condition === TRUE && decision.isPlainUpdate ? allUpdated(candidates) : undefined;
  const inRange = (files: readonly KeyedFile[], range?: RowRange): Plan =>
    within(target.rows(files), target.attributes.rowIndex, range);
  const changedRows = (files: readonly TouchedFile[]): Plan =>
    decision.apply(filter(inRange(files, rangeAround(files)), condition), false);
  const edits: RowEdits = {
    decision,
    touched: known ?? touchedFiles(candidates, await locateRows(target, filtered, matching)),
    areStored: false,
    allRows: (files, range) => decision.apply(inRange(files, range), false),
    changedRows,
    changes: changedRows,
    settled: () => Promise.resolve(edits),
  };
  return edits;
}
