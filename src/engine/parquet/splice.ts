import type { ColumnSummary } from '../../protocol/statistics.js';
import type { Field } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { assembleFile } from './assemble.js';
import { ComposedGroup } from './compose-group.js';
import { editedGroups } from './edited-groups.js';
import type { EditedGroup } from './edited-groups.js';
import { rowCountOf } from './footer.js';
import type { Footer } from './footer.js';
import { footerSummaries } from './summaries.js';

/** A local Parquet file that is ready to join a table. */
export interface StagedFile {
  readonly localPath: string;
  readonly rowCount: number;
  summaryOf(path: readonly string[]): ColumnSummary | undefined;
}

function* composed(groups: Iterable<EditedGroup>): Generator<ComposedGroup> {
  for (const group of groups) yield new ComposedGroup(group);
}

/**
 * Builds a file out of rows of other files, with no trip through the engine. It gets the schema of
 * `base`, which `holdsOnly` these fields, and by default its row groups too.
 */
export async function spliceParquet(
  job: Job,
  folder: string,
  base: Footer,
  fields: readonly Field[],
  groups: Iterable<EditedGroup> = editedGroups(base, { dropped: [] }),
): Promise<StagedFile> {
  const { path, footer } = await assembleFile(job, folder, base, composed(groups));
  return {
    localPath: path,
    rowCount: rowCountOf(footer.rowGroups),
    summaryOf: footerSummaries(footer, fields),
  };
}
