import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { hasCode, messageOf, SiltError } from '../../errors.js';
import type { ColumnSummary } from '../../protocol/statistics.js';
import type { Field } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { ComposedGroup } from './compose-group.js';
import { editedGroups } from './edited-groups.js';
import { MAGIC } from './footer-bytes.js';
import { encodeFooter, movedTo, rowCountOf } from './footer.js';
import type { Footer, RowGroup } from './footer.js';
import { describeLeaves, ForeignPages } from './pages/format.js';
import type { Slice } from './row-groups.js';
import { footerSummaries } from './summaries.js';

/** A local Parquet file that is ready to join a table. */
export interface StagedFile {
  readonly localPath: string;
  readonly rowCount: number;
  summaryOf(path: readonly string[]): ColumnSummary | undefined;
}

async function append(target: FileHandle, pieces: Uint8Array[]): Promise<void> {
  const { bytesWritten } = await target.writev(pieces);
  // A write that is cut short gives no reason until the next one.
  if (bytesWritten < pieces.reduce((sum, { length }) => sum + length, 0))
    await target.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
}

/** Each row group is written while the next is composed. */
async function assemble(
  job: Job,
  path: string,
  base: Footer,
  groups: Iterable<readonly Slice[]>,
): Promise<Footer> {
  const leaves = describeLeaves(base.schema);
  const rowGroups: RowGroup[] = [];
  let offset = BigInt(MAGIC.length);
  let unwritten: Uint8Array[] = [MAGIC];
  let previous: ComposedGroup | undefined;
  const target = await open(path, 'wx');
  try {
    for (const slices of groups) {
      job.throwIfCancelled();
      const group = new ComposedGroup(slices);
      const [chunks] = await Promise.all([
        group.chunks(leaves),
        previous && append(target, unwritten.splice(0)),
      ]);
      previous?.release();
      previous = group;
      unwritten = unwritten.concat(chunks.flatMap(({ bytes }) => bytes));
      const moved = chunks.map(({ metadata }) =>
        movedTo(metadata, (offset += metadata.field_7) - metadata.field_7),
      );
      rowGroups.push({ path, rowCount: group.rowCount, chunks: moved });
    }
    const footer = { ...base, rowGroups };
    await append(target, [...unwritten, encodeFooter(footer)]);
    previous?.release();
    return footer;
  } finally {
    await target.close();
  }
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
  groups: Iterable<readonly Slice[]> = editedGroups(base, { dropped: [] }),
): Promise<StagedFile> {
  const localPath = `${folder}/${randomUUID()}.parquet`;
  try {
    const footer = await assemble(job, localPath, base, groups);
    return {
      localPath,
      rowCount: rowCountOf(footer.rowGroups),
      summaryOf: footerSummaries(footer, fields),
    };
  } catch (cause) {
    if (cause instanceof SiltError || cause instanceof ForeignPages) throw cause;
    const code = hasCode(cause, 'ENOSPC', 'EDQUOT') ? 'STORAGE_FULL' : 'STORAGE_ERROR';
    throw new SiltError(code, `Cannot write ${localPath}: ${messageOf(cause)}`, { cause });
  }
}
