import { call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { column, intLiteral } from '../../sql/expression.js';
import { aggregate, named } from '../../sql/plan.js';
import type { FeedFile } from '../changes/feed-rows.js';
import { readDataFiles, rowAttributes } from '../read-files.js';
import type { Slice, StreamBatch } from './batch.js';

/** What a batch may still take. */
export interface Room {
  rows: number;
  files: number;
  /** Of data files, as stored. */
  bytes: number;
}

const FILES_COUNTED_AT_ONCE = 100;

export function hasRoom({ rows, files, bytes }: Room): boolean {
  return rows > 0 && files > 0 && bytes > 0;
}

/** Deletion vectors can leave far fewer rows to give than a file stores. */
function mostRowsOf({ file, counterpart }: FeedFile, stored: number): number {
  return counterpart
    ? (counterpart.deletionVector?.cardinality ?? 0)
    : stored - (file.deletionVector?.cardinality ?? 0);
}

/** The files of one commit or snapshot, as one run of rows from which batches are cut. */
export class FileQueue {
  private readonly counts = new Map<FeedFile, number>();
  private index = 0;
  /** The rows of the files before `index`. */
  private passed = 0;

  constructor(
    private readonly folder: StreamBatch['folder'],
    readonly table: TableDefinition,
    private readonly files: readonly FeedFile[],
    /** The next row to give. */
    public row: number,
  ) {}

  get isEmpty(): boolean {
    return this.index === this.files.length;
  }

  /** Adds to `slices` what fits, and takes that from `room`. */
  async take(job: Job, room: Room, slices: Slice[]): Promise<void> {
    while (!this.isEmpty && hasRoom(room)) {
      const source = this.files[this.index]!;
      const stored = physicalRowCount(source.file) ?? (await this.count(job, source));
      const start = this.row - this.passed;
      const left = Math.min(stored - start, mostRowsOf(source, stored));
      let end = stored;
      if (left > 0) {
        const rowBytes = source.file.size / stored;
        const taken = Math.min(left, room.rows, Math.ceil(room.bytes / rowBytes));
        if (taken < left) end = start + taken;
        slices.push({ source, range: end - start < stored ? [start, end] : undefined });
        room.rows -= taken;
        room.bytes -= taken * rowBytes;
        room.files--;
      }
      this.row = Math.max(this.row, this.passed + end);
      if (end < stored) return;
      this.passed += stored;
      this.index++;
    }
  }

  /** For change data and other files that the log has no statistics for. */
  private async count(job: Job, source: FeedFile): Promise<number> {
    if (this.counts.has(source)) return this.counts.get(source)!;
    const unknown = this.files
      .slice(this.index, this.index + FILES_COUNTED_AT_ONCE)
      .filter(({ file }) => physicalRowCount(file) === undefined);
    const attributes = rowAttributes(this.table);
    const { fileIndex } = attributes;
    const files = unknown.map(({ file }) => ({ ...file, deletionVector: undefined }));
    const rows = await readDataFiles(job, this.folder, files, attributes, {
      needed: new Set([fileIndex.id]),
    });
    const counted = await job.rows(
      aggregate(
        rows,
        [named('file', column(fileIndex))],
        [named('rows', call('count', intLiteral(1)))],
      ),
    );
    for (const each of unknown) this.counts.set(each, 0);
    for (const [index, count] of counted) this.counts.set(unknown[index as number]!, Number(count));
    return this.counts.get(source)!;
  }
}
