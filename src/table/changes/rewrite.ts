import { call } from '../../engine/functions/registry.js';
import type { AddFile } from '../../protocol/actions.js';
import { ascending, column } from '../../sql/expression.js';
import { filter, project, sort } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import { writeDataFiles } from '../write-files.js';
import { hasFate } from './decision.js';
import type { RowEdits, TouchedFile } from './edits.js';
import { columnsAfter, trackingAfter } from './new-rows.js';
import type { ChangeTarget } from './target.js';

const PARALLEL_REWRITES = 2;

/** Copy-on-write: writes each file anew, in its own order, without the rows that leave it. */
export async function rewriteFiles(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  const { decision } = edits;
  const tracked = trackingAfter(target, decision);
  const written = await mapConcurrently(files, PARALLEL_REWRITES, (file) => {
    const staying = filter(
      edits.allRows([file]),
      call('not', hasFate(decision, 'moved', 'deleted')),
    );
    const rows = project(sort(staying, [ascending(column(target.attributes.rowIndex))]), [
      ...columnsAfter(target, decision, true),
      ...tracked.items,
    ]);
    return writeDataFiles(target.context, target.transaction, rows, {
      singleFile: true,
      extraFields: tracked.fields,
    });
  });
  return written.flat();
}
