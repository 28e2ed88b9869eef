import { Job } from '../engine/job.js';
import type { EditedGroup } from '../engine/parquet/edited-groups.js';
import { bySchema, mapFooters } from '../engine/parquet/footer.js';
import type { Footer, SchemaNode } from '../engine/parquet/footer.js';
import { hasPortableChunks, holdsOnly } from '../engine/parquet/layout.js';
import type { FieldIds } from '../engine/parquet/layout.js';
import { ForeignPages, SNAPPY } from '../engine/parquet/pages/format.js';
import { spliceParquet } from '../engine/parquet/splice.js';
import type { WrittenFile } from '../engine/parquet/write.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Field } from '../protocol/types.js';
import type { ColumnChoice } from '../storage/cache/parquet-ranges.js';
import { localPaths } from '../storage/local-copies.js';
import { resolveLoggedPath } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { rowTracking } from './row-tracking.js';
import { partitionValuesOf, physicalFields, stagingFolder, storedColumns } from './write-files.js';

/** Where a table maps columns by id, a name in a file proves nothing. */
export function requiredIds(table: TableDefinition): FieldIds | undefined {
  return table.columnMapping === 'id' ? (field) => table.fieldId(field) : undefined;
}

/** Each file's footer, or undefined where it cannot be read. Of a remote file, `columns` are fetched too. */
export async function readFooters(
  job: Job,
  { snapshot }: Transaction,
  files: readonly AddFile[],
  columns?: ColumnChoice,
): Promise<(Footer | undefined)[]> {
  const wanted = files.map(({ path, size, modificationTime }) => ({
    location: resolveLoggedPath(snapshot.location, path),
    size,
    modificationTime,
  }));
  return mapFooters(await localPaths(snapshot.storage, job, wanted, columns), (footer) => footer);
}

/** Builds a table's new data files out of the pages of its old ones. */
export class Splicer {
  /** False where rows have ids. Those follow from a row's place, so moving it means storing them. */
  readonly isUsable: boolean;
  private readonly fields: readonly Field[];
  private readonly fitsTable: (schema: SchemaNode) => boolean;
  private staging?: Promise<string>;

  constructor(
    private readonly context: OperationContext,
    private readonly transaction: Transaction,
  ) {
    const { table } = transaction;
    const stored = storedColumns(table);
    this.isUsable = !rowTracking(table);
    this.fields = physicalFields(table, stored);
    const storedPartitions = table.partitionFields
      .filter((field) => stored.includes(field))
      .map((field) => table.physicalName(field));
    this.fitsTable = bySchema(
      (schema) =>
        holdsOnly(schema, this.fields, requiredIds(table)) &&
        storedPartitions.every((name) => schema.children.some((child) => child.name === name)),
    );
  }

  folder(): Promise<string> {
    return (this.staging ??= stagingFolder(this.context, this.transaction));
  }

  /**
   * Calls `use` with the footer of each file whose chunks can move to a new file as they are. Copies
   * of remote files are held only so long, as those of a whole table may not fit on the disk.
   */
  async withFooters<T>(
    files: readonly AddFile[],
    use: (footers: readonly (Footer | undefined)[]) => Promise<T>,
  ): Promise<T> {
    const job = new Job(this.context.job.engine, this.context.job.options);
    try {
      const footers = [];
      for (const footer of await readFooters(job, this.transaction, files))
        footers.push(footer && (await this.suits(footer)) ? footer : undefined);
      return await use(footers);
    } finally {
      await job.close();
    }
  }

  /** A file for the partition of `sibling`, or undefined if only the engine can rewrite some page. */
  async stage(
    sibling: AddFile,
    base: Footer,
    groups?: Iterable<EditedGroup>,
  ): Promise<WrittenFile | undefined> {
    try {
      return {
        ...(await spliceParquet(this.context.job, await this.folder(), base, this.fields, groups)),
        partitionValues: partitionValuesOf(this.transaction.table, sibling.partitionValues),
      };
    } catch (error) {
      if (error instanceof ForeignPages) return undefined;
      throw error;
    }
  }

  private async suits(footer: Footer): Promise<boolean> {
    const { table } = this.transaction;
    const usesSnappy = property(table.metadata, 'delta.parquet.compression.codec') === 'snappy';
    return (
      // New pages take after the old ones, but the table may have turned away from Snappy since.
      (usesSnappy || footer.rowGroups[0]?.chunks[0]?.field_4 !== SNAPPY) &&
      this.fitsTable(footer.schema) &&
      hasPortableChunks(footer)
    );
  }
}
