import { call } from '../engine/functions/registry.js';
import type { Transaction } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { Action, AddFile, ChangeDataFile } from '../protocol/actions.js';
import { liveRowCount } from '../protocol/statistics.js';
import { conjunctsOf, stringLiteral, TRUE } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import { filter, named, passThrough, project, unionAll } from '../sql/plan.js';
import { runTasks } from '../storage/concurrency.js';
import { recordsChanges, writeChangeData } from './change-data.js';
import { hasFate } from './changes/decision.js';
import { pickRows } from './changes/edits.js';
import type { RowEdits } from './changes/edits.js';
import { CHANGE_TYPE } from './changes/feed-rows.js';
import { hideRows } from './changes/hide-rows.js';
import { columnsAfter, writeUpdatedRows } from './changes/new-rows.js';
import { suitsOverlap } from './changes/overlap.js';
import { rewriteFiles } from './changes/rewrite.js';
import { ChangeTarget } from './changes/target.js';
import type { TouchedFile } from './changes/touched-files.js';
import type { OperationContext } from './context.js';
import type { RowAttributes } from './read-files.js';
import { countWhere } from './rules.js';
import { planSkipping } from './skipping.js';
import { totalRows } from './write-files.js';

/** Files written and retired for a change of rows. Nothing is in the table until `actions` commit. */
export interface AppliedChanges {
  readonly actions: readonly Action[];
  /** New data files. */
  readonly added: readonly AddFile[];
  /** Data files that leave the table. One that only gets a new deletion vector is not among them. */
  readonly removed: readonly AddFile[];
  /** Data files that get a new deletion vector, as they were before. */
  readonly masked: readonly AddFile[];
  readonly changeFiles: readonly ChangeDataFile[];
  readonly updatedRows: number;
  readonly deletedRows: number;
  readonly copiedRows: number;
  readonly writeTimeMs: number;
}

export const NO_CHANGES: AppliedChanges = {
  actions: [],
  added: [],
  removed: [],
  masked: [],
  changeFiles: [],
  updatedRows: 0,
  deletedRows: 0,
  copiedRows: 0,
  writeTimeMs: 0,
};

function sum<T>(items: readonly T[], count: (item: T) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}

async function recordEdits(target: ChangeTarget, edits: RowEdits): Promise<ChangeDataFile[]> {
  const { decision, touched } = edits;
  if (touched.length === 0 || !recordsChanges(target.attributes.table)) return [];
  const typeBefore = call(
    'if',
    hasFate(decision, 'deleted'),
    stringLiteral('delete'),
    stringLiteral('update_preimage'),
  );
  const images = [
    project(edits.changedRows(touched), [
      ...target.attributes.columns.map(passThrough),
      named(CHANGE_TYPE.name, typeBefore),
    ]),
  ];
  const withUpdates = touched.filter(({ updated, moved }) => updated + moved > 0);
  if (withUpdates.length > 0) {
    const updated = filter(edits.changedRows(withUpdates), hasFate(decision, 'updated', 'moved'));
    images.push(
      project(updated, [
        ...columnsAfter(target, decision, false),
        named(CHANGE_TYPE.name, stringLiteral('update_postimage')),
      ]),
    );
  }
  return writeChangeData(target.context, target.transaction, unionAll(images));
}

function methodFor(
  { usesVectors }: ChangeTarget,
  { file, updated, moved, deleted }: TouchedFile,
): 'drop' | 'mask' | 'rewrite' {
  const live = liveRowCount(file);
  if (moved + deleted === live) return 'drop';
  // A file with a deletion vector must state its row count.
  return usesVectors && live !== undefined && updated + moved + deleted < live ? 'mask' : 'rewrite';
}

/** Carries out edits: by deletion vector where the table allows it, and otherwise by rewriting. */
export async function applyEdits(target: ChangeTarget, edits: RowEdits): Promise<AppliedChanges> {
  const { touched } = edits;
  const startedAt = target.context.environment.now();

  const updatedRows = sum(touched, ({ updated, moved }) => updated + moved);
  const deletedRows = sum(touched, ({ deleted }) => deleted);
  const methods = touched.map((file) => methodFor(target, file));
  const masked = touched.filter((_, index) => methods[index] === 'mask');
  const removed = touched.filter((_, index) => methods[index] !== 'mask');
  const rewritten = touched.filter((_, index) => methods[index] === 'rewrite');

  const [copies, moved, updated, changeFiles, withVectors] = await runTasks(
    { overlap: suitsOverlap(target.context.job, updatedRows + deletedRows) },
    () => rewriteFiles(target, edits, rewritten),
    () => writeUpdatedRows(target, edits, removed, 'moved'),
    () => writeUpdatedRows(target, edits, masked, 'updated', 'moved'),
    () => recordEdits(target, edits),
    () => hideRows(target, masked),
  );
  const added = [...copies, ...moved, ...updated];
  const now = target.context.environment.now();
  return {
    actions: [
      ...touched.map(({ file }) => ({ remove: removalOf(file, now) })),
      ...[...withVectors, ...added].map((add) => ({ add })),
      ...changeFiles.map((cdc) => ({ cdc })),
    ],
    added,
    removed: removed.map(({ file }) => file),
    masked: masked.map(({ file }) => file),
    changeFiles,
    updatedRows,
    deletedRows,
    copiedRows: totalRows(added) - updatedRows,
    writeTimeMs: now - startedAt,
  };
}

/** Removes whole files. The change feed needs nothing written for that. */
export async function removeFiles(
  context: OperationContext,
  transaction: Transaction,
  files: readonly AddFile[],
): Promise<AppliedChanges> {
  let deletedRows = sum(files, (file) => liveRowCount(file) ?? 0);
  const uncounted = files.filter((file) => liveRowCount(file) === undefined);
  if (uncounted.length > 0) {
    const target = new ChangeTarget(context, transaction);
    const rows = target.rows(uncounted.map((file, key) => ({ file, key })));
    deletedRows += (await countWhere(context, rows, [TRUE]))[0]!;
  }
  const now = context.environment.now();
  const actions = files.map((file) => ({ remove: removalOf(file, now) }));
  return { ...NO_CHANGES, actions, removed: files, deletedRows };
}

/** Removes the rows that meet a condition. One on partition columns alone reads no data. */
export async function deleteMatching(
  target: ChangeTarget,
  condition: Expression,
): Promise<AppliedChanges> {
  const { context, transaction, attributes } = target;
  const skipping = planSkipping(attributes, conjunctsOf(condition));
  if (skipping.dataFilters.length === 0)
    return removeFiles(
      context,
      transaction,
      await transaction.readFiles(context.job, skipping.filter),
    );
  return applyEdits(target, await pickRows(target, { condition }));
}

/** The same, for a condition that was resolved against `attributes`. */
export function deleteRows(
  context: OperationContext,
  transaction: Transaction,
  attributes: RowAttributes,
  condition: Expression,
): Promise<AppliedChanges> {
  return deleteMatching(new ChangeTarget(context, transaction, attributes), condition);
}
